describe("every size #sweep", function()
  require("spec.support.cholesky").sweep({ it = it }, 2, 4)
end)
