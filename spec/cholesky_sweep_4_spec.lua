describe("every size #sweep", function()
  require("spec.support.cholesky").sweep({ it = it }, 4, 4)
end)
