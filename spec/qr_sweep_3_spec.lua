describe("qr and lstsq", function()
  require("spec.support.qr").sweep(it, 3) -- #sweep
end)
