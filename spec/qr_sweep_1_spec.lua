describe("qr and lstsq", function()
  require("spec.support.qr").sweep(it, 1) -- #sweep
end)
