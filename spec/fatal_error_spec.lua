-- spec/unit/cuda/card_faults.c does the same to a mock, with every family of calls.
local checks = require "spec.support.checks"
local system = require "spec.support.system"

-- A kernel that traps, as a host program's own might, on lumat's stream.
local script = [[
local lm = require "lumat"
local ffi = require "ffi"
ffi.cdef [=[
  int cuDevicePrimaryCtxRetain(void **, int);
  int cuCtxSetCurrent(void *);
  int cuModuleLoadData(void **, const char *);
  int cuModuleGetFunction(void **, void *, const char *);
  int cuLaunchKernel(void *, int, int, int, int, int, int, int, void *, void **, void **);
]=]
local A, x = lm.ones { 3, 3 }, lm.ones(3)
local replay = lm.record(function() return x + 1 end)
lm.solve(A, x, { check = false })
lm.sync()

local driver, handle = ffi.load "libcuda.so.1", ffi.new "void *[1]"
local stream = ffi.cast("void *", require("lumat.core").internal.stream())
assert(driver.cuDevicePrimaryCtxRetain(handle, 0) == 0 and driver.cuCtxSetCurrent(handle[0]) == 0)
assert(driver.cuModuleLoadData(handle, ".version 7.0\n.target sm_75\n.address_size 64\n.entry bad() { trap; }") == 0)
assert(driver.cuModuleGetFunction(handle, handle[0], "bad") == 0)
assert(driver.cuLaunchKernel(handle[0], 1, 1, 1, 1, 1, 1, 0, stream, nil, nil) == 0)

for _, call in ipairs {
  { lm.solve, A, x }, { lm.sync }, { lm.ones, 3 }, { lm.totable, x }, { lm.blas.ger, 1, x, x, A }, { lm.sparse, A },
  { replay }, { lm.cg, A, x }, { lm.save, "x.npy", x }, { lm.sync },
} do
  local ok, message = pcall(unpack(call))
  assert(not ok and message:find "CUDA_ERROR_.*until the process ends", message)
end
io.write(lm.ones(3, { device = "cpu" }):sum())
]]

if checks.on_gpu then
  describe("after a fatal error on the card", function()
    it("every call says so, the CPU still works, and the program fails", function()
      local folder = system.folder()
      finally(function() folder:remove() end)
      local result = folder:shell("timeout 100 " .. system.lumat("--device", "cuda", folder:write("s.lua", script)))
      assert.same({ 1, "3" }, { result.status, result.output }, result.errors)
      assert.matches("until the process ends", result.errors)
      assert.same({ "s.lua" }, folder:names())
    end)
  end)
end
