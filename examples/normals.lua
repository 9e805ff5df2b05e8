-- Estimates the surface normals of a point cloud. The points are sorted into the cubes of a grid, and the normal of a
-- cube is the direction in which its points spread least: the first eigenvector of their 3x3 covariance.
local lm = require "lumat"
local main = dofile(arg[0]:match "^(.-)[^/]*$" .. "support/main.lua")

local usage = [[
usage: normals.lua                  points on a noisy torus, whose true normals are known
       normals.lua POINTS [OUT]     an n by 3 array from a file; OUT gets a unit normal for each point
]]

local CUBES_ALONG_SIDE, FEWEST_POINTS = 40, 8

--- Points near a torus with radii 2 and 1, and its normals there.
---@param count integer
---@return lumat.Array points, lumat.Array normals
local function torus(count)
  local angles = lm.random({ 2, count }, { seed = 1 }) * math.pi
  local around, across = angles[1], angles[2]
  local spokes = lm.stack { lm.cos(around), lm.sin(around), lm.zeros { count } }
  local normals = (spokes * lm.cos(across) + lm.array { { 0 }, { 0 }, { 1 } } * lm.sin(across)).T
  return 2 * spokes.T + normals + 0.002 * lm.randn({ count, 3 }, { seed = 2 }), normals
end

---@param path string
---@return lumat.Array
local function load_points(path)
  local points = lm.load(path)
  if points.ndim ~= 2 or points.shape[2] ~= 3 or #points == 0 then
    error(("%s has shape (%s), but needs (n, 3)"):format(path, table.concat(points.shape, ", ")), 0)
  end
  points = points:astype "f64"
  if lm.isnan(points * 0):any() then
    error(path .. " has a point that is not finite", 0)
  end
  return points
end

--- The cube of each point, numbered from 1.
---@param points lumat.Array
---@return lumat.Array
local function cubes_of(points)
  local shifted = points - points:min { axis = 1 }
  local side = math.max(shifted:max() --[[@as number]], 1e-300) / CUBES_ALONG_SIDE
  local places = lm.minimum(lm.floor(shifted / side), CUBES_ALONG_SIDE - 1)
  return (lm.matvec(places, lm.array { 1, CUBES_ALONG_SIDE, CUBES_ALONG_SIDE ^ 2 }) + 1):astype "i32"
end

--- The covariance of each cube's points, and how many they are.
---@param points lumat.Array
---@param cubes lumat.Array
---@return lumat.Array covariances, lumat.Array counts
local function covariances_of(points, cubes)
  local total = CUBES_ALONG_SIDE ^ 3
  local counts, sums, products = lm.zeros { total }, lm.zeros { total, 3 }, lm.zeros { total, 3, 3 }
  lm.scatter_add(counts, cubes, lm.ones { #points })
  lm.scatter_add(sums, cubes, points)
  local divisors = lm.maximum(counts, 1):unsqueeze(2)
  local centred = points - lm.take(sums / divisors, cubes)
  lm.scatter_add(products, cubes, centred:unsqueeze(3) * centred:unsqueeze(2))
  return products / divisors:unsqueeze(3), counts
end

---@param path? string
---@param out? string
local function report(path, out)
  local points, truth
  if path then
    points = load_points(path)
  else
    points, truth = torus(300000)
  end
  local cubes = cubes_of(points)
  local covariances, counts = covariances_of(points, cubes)
  local spreads, axes = lm.eigh(covariances)
  local normals = lm.take(axes:slice({}, {}, 1), cubes)
  local trusted = lm.take(counts:ge(FEWEST_POINTS), cubes)
  local trusted_count = trusted:sum() --[[@as number]]
  local function mean(values)
    return lm.where(trusted, values, 0):sum() / math.max(trusted_count, 1)
  end

  print(("points      %d in %d cubes, on %s"):format(#points, counts:gt(0):sum(), points.device))
  print(("trusted     %d, whose cubes hold at least %d"):format(trusted_count, FEWEST_POINTS))
  local thickness = lm.sqrt(lm.maximum(spreads:slice({}, 1), 0))
  print(("thickness   %.2g along the normal, on average"):format(mean(lm.take(thickness, cubes))))
  if truth then
    local agreement = math.min(mean(lm.abs(lm.dot(normals, truth, { axis = 2 }))), 1)
    print(("error       %.2f degrees from the true normals"):format(math.deg(math.acos(agreement))))
  end
  if out then
    lm.save(out, normals)
  end
end

main(usage, #arg <= 2, function() report(arg[1], arg[2]) end)
