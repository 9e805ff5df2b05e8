describe("every size #sweep", function()
  require("spec.support.cholesky").sweep({ it = it }, 3, 4)
end)
