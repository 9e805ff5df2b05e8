describe("qr and lstsq", function()
  require("spec.support.qr").sweep(it, 2) -- #sweep
end)
