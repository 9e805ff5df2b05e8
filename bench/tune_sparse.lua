-- Times geometries of the sparse broadcasts' kernels, for the constants in src/cuda/sparse_broadcast.c:
--   lumat bench/tune_sparse.lua ["threads unroll" ...]
-- The unroll is the steps of each thread in a merge (best odd), and its packs of entries in a map.
-- Times are microseconds.
package.path = (arg[0]:match "^(.*)/[^/]*$" or ".") .. "/?.lua;" .. package.path
local cases = require "sparse_cases"
local ffi = require "ffi"
local harness = require "harness"
local lm = require "lumat"
ffi.cdef "int setenv(const char *name, const char *value, int overwrite);"

local MERGE_TUNINGS = {
  "", "128 7", "128 11", "128 15", "128 17", "128 23", "128 31", "256 11", "256 15", "256 19", "384 15", "512 15",
}
local MAP_TUNINGS = { "", "128 2", "128 4", "128 8", "256 2", "256 3", "256 6", "512 2", "512 4" }

local function fused(a, b, c)
  return 2 * a + b * c
end

--- Prints a line for each tuning, with a column for each call.
---@param title string
---@param tunings string[]
---@param calls (fun(): lumat.Sparse)[]
local function sweep(title, tunings, calls)
  print("\n" .. title)
  for _, tuning in ipairs(#arg > 0 and arg or tunings) do
    ffi.C.setenv("LUMAT_SPARSE_TUNING", tuning, 1)
    io.write(("%-8s"):format(tuning == "" and "present" or tuning))
    for _, call in ipairs(calls) do
      io.write(("%9.1f"):format(1e6 * harness.device_time(function() call():free() end)))
    end
    print()
  end
end

local merges, maps, names = {}, {}, {}
for i, case in ipairs(cases.all) do
  local A, B, C = cases.matrix(case, 1), cases.matrix(case, 2), cases.matrix(case, 3)
  local row = lm.random({ case.n }, { dtype = "f32" })
  local column = row:unsqueeze(2)
  names[i] = case.name
  merges[#merges + 1] = function() return A + B end
  merges[#merges + 1] = function() return lm.broadcast(fused, A, B, C) end
  maps[#maps + 1] = function() return A * 2 end
  maps[#maps + 1] = function() return A * column end
  maps[#maps + 1] = function() return A * row end
end
sweep("A + B and 2A + B*C for each of: " .. table.concat(names, "; "), MERGE_TUNINGS, merges)
sweep("2A, A * column and A * row for each of them", MAP_TUNINGS, maps)
