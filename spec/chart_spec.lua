local system = require "spec.support.system"

local function texts_of(svg)
  local texts = {}
  for text in svg:gmatch "<text[^>]*>(.-)</text>" do
    texts[#texts + 1] = text:gsub("%b<>", ""):gsub("&(%a+);", { lt = "<", gt = ">", amp = "&" })
  end
  return texts
end

describe("docs/performance.svg", function()
  it("has the card and the rows of its table; if not, run build/lumat bench/chart.lua", function()
    local section = system.read "docs/performance.md":match "\n## At a glance\n(.-)\n## ":gsub("`", "")
    local works, ratios = {}, {}
    for work, peer, ratio in section:gmatch "\n| ([^|]-) |[^|]-| ([^|]-) | ([%d.,]+×) |" do
      works[#works + 1], ratios[#ratios + 1] = work, ratio .. " " .. peer
    end
    local svg = system.read "docs/performance.svg"
    local texts, drawn_ratios = texts_of(svg), {}
    for _, text in ipairs(texts) do
      drawn_ratios[#drawn_ratios + 1] = text:match "^[%d.,]+× .*"
    end
    assert.is_true(#works > 0 and #svg < 40000)
    assert.same(works, { unpack(texts, 1, #works) })
    assert.same(ratios, drawn_ratios)
    assert.truthy(svg:find(section:match "NVIDIA %w+", 1, true))
  end)
end)
