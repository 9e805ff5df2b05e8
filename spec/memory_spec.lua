local lm = require "lumat"
local checks = require "spec.support.checks"
local nested = require "spec.support.nested"
local raises = checks.raises

local MIB = 2 ^ 20

local function bytes(count)
  return lm.empty(math.floor(count), { dtype = "u8" })
end

local function on_collection(finalizer)
  getmetatable(newproxy(true)).__gc = finalizer
end

describe("free", function()
  it("returns the memory now, and makes any use an error", function()
    local A = bytes(MIB)
    assert.equal(-MIB, checks.counted("bytes", function() A:free() end))
    A:free()
    assert.is_true(lm.is_array(A))
    raises(function() return A.shape end, "memory_spec.lua:", "A has been freed")
    raises(function() return #A end, "has been freed")
    raises(function() return A[1] end, "has been freed")
    raises(function() A[1] = 0 end, "has been freed")
    raises(function() A:copy() end, "copy: A has been freed")
    raises(function() lm.zeros(1):assign(A) end, "assign: B has been freed")
    raises(function() lm.stack { A } end, "arrays[1] has been freed")
    raises(function() lm.free(1) end, "must be an array")
  end)

  it("cannot be reached through an option's metamethod in the middle of a call", function()
    local A = lm.ones(2)
    local dtype = setmetatable({}, { __index = function() return A:free() or "f32" end })
    raises(function() lm.array(A, { dtype = dtype }) end, "dtype must be an array type")
    assert.same({ 1, 1 }, A:totable())
  end)

  it("leaves views valid until the last has gone", function()
    local A = lm.array { { 1, 2 }, { 3, 4 } }
    local row = A[2]
    assert.equal(0, checks.counted("bytes", function() A:free() end))
    assert.same({ { 9, 9 }, { 9, 9 } }, lm.full({ 2, 2 }, 9):totable())
    assert.same({ 3, 4 }, row:totable())
    assert.is_true(checks.counted("bytes", function() row:free() end) < 0)
  end)
end)

describe("the collector", function()
  it("keeps up with 10,000 dropped arrays of 64 MiB #large", function()
    local peak = checks.peak_bytes(function()
      for _ = 1, 10000 do
        bytes(64 * MIB)
      end
    end)
    assert.is_true(peak <= 8 * 64 * MIB, "the peak was " .. peak / MIB .. " MiB")
  end)

  it("runs when an allocation fits only without the dropped arrays #exclusive #large", function()
    local share = 0.55 * lm.info().memory_bytes
    finally(function() collectgarbage "restart" end)
    local peak = checks.peak_bytes(function()
      collectgarbage "stop"
      for _ = 1, 3 do
        bytes(share)
      end
    end)
    assert.is_true(peak < 1.5 * share)
  end)

  it("leaves a catchable error for what can never fit", function()
    local kept = lm.array { 1, 2 }
    raises(function() bytes(2 * lm.info().memory_bytes) end, "memory_spec.lua:", "empty: out of memory")
    raises(function() kept:expand(2 ^ 45, 2):copy() end, "copy: out of memory")
    assert.same({ 1, 2 }, kept:copy():totable())
  end)
end)

describe("finalizers", function()
  it("may call lumat in the middle of other calls", function()
    local results = {}
    for round = 1, 300 do
      on_collection(function() results[#results + 1] = lm.full(2, round)[2] == round end)
      assert.equal(100, #lm.range(1, 100):reshape(100, 1):totable())
    end
    collectgarbage()
    assert.same(nested.build({ 300 }, function() return true end), results)
  end)

  it("may free an array that a running call reads", function()
    local data = nested.counting { 2000, 2 }
    for _ = 1, 20 do
      local A = lm.array(data)
      on_collection(function() A:free() end)
      local ok, result
      repeat
        ok, result = pcall(function() return A:slice {}:totable()[2000][2] end)
        assert.is_true(result == 4000 or result:find "has been freed" ~= nil)
      until not ok
    end
  end)

  it("find an array that was finalized before them freed", function()
    local seen
    local function drop()
      local holder = {}
      on_collection(function() seen = select(2, pcall(lm.totable, holder[1])) end)
      holder[1] = lm.ones(2)
    end
    collectgarbage "stop"
    drop()
    collectgarbage "restart"
    collectgarbage()
    assert.matches("A has been freed", seen)
  end)
end)

describe("more than 2^31 elements #large", function()
  it("are filled, indexed, viewed and printed", function()
    local count = 2 ^ 31 + 10
    local v = lm.ones(count, { dtype = "u8" })
    v[count] = 7
    v:scatter_add(lm.array({ count - 1, count - 1 }, { dtype = "i64" }), 2)
    assert.same({ count, count }, { #v, v.size })
    assert.same({ 1, 5, 7 }, v:slice { -3 }:totable())
    assert.same({ 7, 1 }, v:take(lm.array({ count, 1 }, { dtype = "u32" })):totable())
    assert.same({ 1, 7 }, v:reshape(2, -1).T[-1]:totable())
    assert.matches("...  1  5  7]", tostring(v), 1, true)
    v:free()
  end)
end)

if checks.on_gpu then
  describe("two devices", function()
    it("exchange every type and layout #sanitize", function()
      for _, dtype in ipairs(nested.types) do
        local host = lm.array({ { 1, 0, 0 }, { 1, 1, 0 } }, { dtype = dtype, device = "cpu" })
        local strided = host:slice({ 2, 1, -1 }, { 1, 3, 2 })
        for _, view in ipairs { host, host.T, strided, host:at(2, 2), host:slice { 1, 0 } } do
          local card = view:to(lm.device())
          local back = card:to "cpu"
          assert.same({ lm.device(), "cpu", view.shape }, { card.device, back.device, back.shape })
          assert.same(nested.values(view), nested.values(card))
          assert.same(nested.values(view), nested.values(back))
        end
      end
    end)

    it("draw the same uniform numbers", function()
      for _, dtype in ipairs { "f16", "bf16", "f32", "f64", "c64", "c128" } do
        local host = lm.random(5001, { dtype = dtype, seed = 9, device = "cpu" })
        assert.same(nested.values(host), nested.values(lm.random(5001, { dtype = dtype, seed = 9 })))
      end
    end)

    it("never mix in one call", function()
      local card, host = lm.range(1, 2), lm.range(1, 2, { device = "cpu" })
      raises(function() card:assign(host) end, "assign: B is on cpu", "move one with :to")
      raises(function() host:fill(card:at(1)) end, "the value is on cuda")
      raises(function() card:take(host) end, "indices is on cpu")
      raises(function() card:scatter_add(card, host) end, "values is on cpu")
      raises(function() lm.concat { card, host } end, "arrays[2] is on cpu")
      assert.same({ 1, 2 }, card:totable())
    end)
  end)
end
