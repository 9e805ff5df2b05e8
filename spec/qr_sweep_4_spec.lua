describe("qr and lstsq", function()
  require("spec.support.qr").sweep(it, 4) -- #sweep
end)
