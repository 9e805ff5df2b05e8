-- A limit on the size of files stands for a full disk. Unless its signal is ignored, that kills the writer.
local system = require "spec.support.system"

local saves = {
  { "a.npy", "lm.save(path, A)" },
  { "a.npy", "lm.chunked(lm.neg, A, { size = 10, out = path })" },
  { "a.npz", "lm.save(path, { A = A })" },
  { "a.npz", "lm.save(path, lm.sparse(A), { compress = true })" },
  { "a.mtx", "lm.save(path, A)" },
  { "a.mtx", "lm.save(path, lm.sparse(A))" },
  { "a.mtx.gz", "lm.save(path, A)" },
  { "a.csv", "lm.save(path, A)" },
  { "a.tsv", "lm.save(path, A)" },
}

describe("a save that is cut short", function()
  for _, case in ipairs(saves) do
    local name, call = unpack(case)
    it(("leaves the old %s whole: %s"):format(name, call), function()
      local folder = system.folder()
      finally(function() folder:remove() end)
      local code = "local lm = require 'lumat' local path, A = %q, lm.random({ 60, 50 }, { seed = 1 }) "
      local save = "LUMAT_COMPILE_FOR= exec " .. system.lumat("--device", "cpu", "-e", code:format(name) .. call)
      assert.equal(0, folder:shell(save).status)
      local last_block = math.floor((#system.read(folder:path(name)) - 1) / 512)
      local path = folder:write(name, "old")

      -- Early, and at the very end, where only closing the file fails.
      for _, blocks in ipairs { 1, last_block } do
        local full = folder:shell(("trap '' XFSZ; ulimit -f %d; %s"):format(blocks, save))
        assert.equal(1, full.status)
        assert.matches(name .. ": .*File too large", full.errors)
        assert.same({ "old", { name } }, { system.read(path), folder:names() })
      end

      local killed = folder:shell(("sh -c %s; echo $?"):format(system.quote("ulimit -c 0; ulimit -f 8; " .. save)))
      assert.is_true(tonumber(killed.output) > 128)
      assert.equal("old", system.read(path))
    end)
  end
end)
