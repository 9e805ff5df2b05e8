---@meta
-- pictures: Plots, heat maps and patterns, in the terminal or to a file.

---@class lumat
local lm = {}

---@class lumat.Array
local Array = {}

---@class lumat.Sparse
local Sparse = {}

---@class lumat.PictureOptions
---@field file? string A `.png` or `.svg` file to draw to, which needs gnuplot; without it, the picture is printed.
---@field title? string Plain text, as all labels are.
---@field xlabel? string The label of the horizontal axis.
---@field ylabel? string The label of the vertical axis.
---@field width? integer Of a file, in pixels; 800 by default.
---@field height? integer Of a file, in pixels; 600 by default.

---@class lumat.PlotOptions: lumat.PictureOptions
---@field legend? string[] A name for each series.
---@field logx? boolean Makes the horizontal axis logarithmic.
---@field logy? boolean Makes the vertical axis logarithmic.
---@field points? boolean Draws points and no lines.

---Draws the vector `y`, or each column of the matrix `y`, against `x`, through gnuplot. Without `x`, it counts from 1.
---```lua
---local x = lm.linspace(0, 6, 50)
---lm.plot(x, lm.sin(x), { title = "sine" })
---```
---@param x lumat.Array|number[]
---@param y lumat.Array|number[]
---@param options? lumat.PlotOptions
---@overload fun(y: lumat.Array|number[], options?: lumat.PlotOptions)
function lm.plot(x, y, options) end

---Draws a real matrix as colours, or as shades in the terminal. A large one shows the means of its blocks.
---```lua
---lm.heatmap(lm.range(1, 12):reshape { 3, 4 })
---```
---@param A lumat.Array|lumat.Sparse
---@param options? lumat.PictureOptions
function lm.heatmap(A, options) end

---Draws where a sparse matrix has entries, or where a dense one is not zero.
---```lua
---lm.spy(lm.sparse.diags({ 1, 1, 1 }, { -9, 0, 9 }, { 40, 40 }))
---```
---@param A lumat.Array|lumat.Sparse
---@param options? lumat.PictureOptions
function lm.spy(A, options) end

Array.plot = lm.plot
Array.heatmap = lm.heatmap
Array.spy = lm.spy
Sparse.heatmap = lm.heatmap
Sparse.spy = lm.spy
