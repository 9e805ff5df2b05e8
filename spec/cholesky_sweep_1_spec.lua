describe("every size #sweep", function()
  require("spec.support.cholesky").sweep({ it = it }, 1, 4)
end)
