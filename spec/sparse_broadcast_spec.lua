local lm = require "lumat"
local small = require "spec.support.sparse_small"

local sparse, is_sparse, is_dense = small.sparse, small.is_sparse, small.is_dense
local NAN, INF = 0 / 0, math.huge

for format, other in pairs { csr = "csc", csc = "csr" } do
  describe("a " .. format .. " matrix", function()
    local function diagonal()
      return sparse({ { 2, 0 }, { 0, 6 } }, format)
    end

    it("stays sparse times or over a row, a column or a device scalar #sanitize", function()
      local S = diagonal()
      is_sparse({ { 6, 0 }, { 0, 30 } }, 2, S * lm.array { { 3 }, { 5 } })
      is_sparse({ { 6, 0 }, { 0, 30 } }, 2, lm.array { 3, 5 } * S)
      is_sparse({ { 1, 0 }, { 0, 2 } }, 2, S / lm.array { { 2 }, { 3 } })
      is_sparse({ { 1, 0 }, { 0, 2 } }, 2, S / lm.array { 2, 3 })
      is_sparse({ { INF, 0 }, { 0, 2 } }, 2, S / lm.array { { 0 }, { 3 } })
      is_sparse({ { INF, 0 }, { 0, INF } }, 2, S / lm.zeros {})
    end)

    it("ignores a dense NaN where it stores nothing, but not a sparse one", function()
      local S, rows = diagonal(), { { 1, NAN }, { 1, 1 } }
      is_sparse({ { 2, 0 }, { 0, 6 } }, 2, S * lm.array(rows))
      is_sparse({ { 2, NAN }, { 0, 6 } }, 3, S * sparse(rows, format))
    end)

    it("ignores it in any result, but only where no sparse operand stores the entry #sanitize", function()
      local S, D = diagonal(), lm.array { { 1, NAN }, { INF, 1 } }
      is_dense({ { 3, 1 }, { 1, 7 } }, lm.broadcast(function(s, d) return s * d + 1 end, S, D))
      local T = sparse({ { 1, 4 }, { 0, 0 } }, format)
      local function f(s, d, t) return s * d + t end
      is_sparse({ { 3, NAN }, { 0, 6 } }, 3, lm.broadcast(f, S, D, T))
      is_sparse({ { 3, NAN }, { 0, 6 } }, 4, lm.broadcast(f, S, D, T, { out = sparse({ { 1, 1 }, { 1, 1 } }, format) }))
      is_dense({ { 3, NAN }, { 0, 6 } }, lm.broadcast(f, S, D, T, { out = lm.zeros { 2, 2 } }))
      is_sparse({ { 3, 4 }, { 0, 6 } }, 3, S * D + T)
    end)

    it("becomes dense when a number or a column is added", function()
      is_dense({ { 3, 1 }, { 1, 7 } }, diagonal() + 1)
      is_dense({ { 12, 10 }, { 20, 26 } }, diagonal() + lm.array { { 10 }, { 20 } })
    end)

    it("meets the other format in both orders, and the first decides", function()
      local S, T = diagonal(), sparse({ { 1, 4 }, { 0, 0 } }, other)
      for _, pair in ipairs { { S, T }, { T, S } } do
        is_sparse({ { 3, 4 }, { 0, 6 } }, 3, pair[1] + pair[2])
        is_sparse({ { 2, 0 }, { 0, 0 } }, 1, pair[1] * pair[2])
        assert.equal(pair[1].format, (pair[1] + pair[2]).format)
      end
      is_sparse({ { 2, 4 }, { 4, 0 } }, 3, T + T.T)
    end)
  end)
end
