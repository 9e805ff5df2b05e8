---@meta

---@class lumat
local lm = {}

---How a loop may end and run.
---@class lumat.LoopOptions
---@field max? number|lumat.Array the most rounds, a whole number or a 0-d array of integers; no limit by default
---@field fallback? boolean if `fn` cannot be recorded, call it in each round instead, with a wait

---Runs the Lua code of `fn` once, in device mode, and computes nothing. `step()` replays the work as one launch and
---returns what `fn` returned; the next replay overwrites those arrays. Lua numbers are fixed when they are recorded.
---```lua
---local x = lm.array { 1, 2 }
---local step = lm.record(function() return lm.sum(x:assign(2 * x)) end)
---step()
---print(step():item()) --> 12
---```
---@param fn function
---@return function step
function lm.record(fn) end

---Records `fn`, runs it, and repeats it on the device while the 0-d array that it returns is true. State is carried in
---place. The results are 0-d arrays in device mode.
---```lua
---local x = lm.array(1)
---print(lm.loop(function() return lm.lt(x:assign(2 * x), 1000) end, { max = 50 })) --> 10  true
---```
---@param fn fun(): any
---@param options? lumat.LoopOptions
---@return integer|lumat.Array rounds
---@return boolean|lumat.Array finished false if `max` stopped it
function lm.loop(fn, options) end

---Whether calls are being recorded, inside the function of `lm.record` or `lm.loop`.
---```lua
---print(lm.is_recording(), lm.record(lm.is_recording)()) --> false  true
---```
---@return boolean
function lm.is_recording() end
