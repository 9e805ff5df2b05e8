-- For two ranks. Each transfer has more than 2^31 bytes.
local lm = require "lumat"
local cases = dofile(arg[0]:match "^(.*/)" .. "cases.lua")
local dist, rank = lm.dist, cases.rank
local ROWS, WIDTH = 2 ^ 9 + 1, 2 ^ 20

local function numbered(rows)
  return lm.range(1, rows):astype "f32":unsqueeze(2):expand(rows, WIDTH)
end

local function check_and_free(A, first, factor)
  cases.equal(ROWS, #A)
  local expected = (lm.range(first, first + ROWS - 1) * factor):astype "f32"
  cases.same(expected, A:min { axis = 2 })
  cases.same(expected, A:max { axis = 2 })
  A:free()
end

cases.run {
  { "allreduce", function() check_and_free(dist.allreduce(numbered(ROWS)), 1, 2) end },
  { "bcast", function() check_and_free(dist.bcast(rank == 0 and numbered(ROWS) or nil), 1, 1) end },
  { "gather", function()
    local whole = dist.gather(numbered(rank * ROWS))
    return whole and check_and_free(whole, 1, 1)
  end },
  { "scatter", function() check_and_free(dist.scatter(numbered(2 * ROWS)), rank * ROWS + 1, 1) end },
}
