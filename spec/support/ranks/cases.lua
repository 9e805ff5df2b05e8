-- What the scripts in this folder share. Each runs on every rank of a job that spec/support/launcher.lua starts.
local lm = require "lumat"

local cases = { rank = lm.dist.rank(), size = lm.dist.size(), launched = os.getenv "OMPI_COMM_WORLD_SIZE" ~= nil }

function cases.equal(expected, actual, what)
  assert(expected == actual, ("%s: expected %s, not %s"):format(what or "a value", expected, actual))
end

function cases.same(expected, actual)
  cases.equal(expected.dtype, actual.dtype, "the type")
  cases.equal(table.concat(expected.shape, " "), table.concat(actual.shape, " "), "the shape")
  assert(expected:eq(actual):all(), ("expected %s\nnot %s"):format(expected, actual))
end

function cases.raises(fn, ...)
  local ok, message = pcall(fn)
  assert(not ok, "expected an error with: " .. table.concat({ ... }, " | "))
  for _, part in ipairs { ... } do
    assert(message:find(part, 1, true), ("expected '%s' in: %s"):format(part, message))
  end
end

-- This rank's rows of an even split.
function cases.share(A, ...)
  return A:slice({ lm.dist.share(A.shape[1]) }, ...)
end

function cases.counted(counter, fn)
  local before = lm.dist.stats()[counter]
  fn()
  return lm.dist.stats()[counter] - before
end

function cases.run(list)
  for _, case in ipairs(list) do
    local ok, problem = xpcall(case[2], debug.traceback)
    assert(ok, ("rank %d, %s: %s"):format(cases.rank, case[1], problem))
  end
  lm.dist.barrier()
  jit.flush()
  collectgarbage()
  collectgarbage()
  cases.equal(0, lm.stats().bytes, "the live bytes")
  print "all cases passed"
end

return cases
