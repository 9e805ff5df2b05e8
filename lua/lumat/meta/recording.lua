---@meta
-- recording: Work replayed as one launch, and loops that run on the device.

---@class lumat
local lm = {}

---How a loop may end and run.
---@class lumat.LoopOptions
---@field max? number|lumat.Array The most rounds, a whole number or a 0-d array of integers; no limit by default.
---@field fallback? boolean If `fn` cannot be recorded, calls it in each round instead, with a wait.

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

---@class lumat.internal
local internal = {}

---Calls `fn` in a new recording, and finishes it.
---@param fn function
---@return userdata recording
function internal.record(fn) end

---Runs a finished recording, or adds it to the open one.
---@param recording userdata
function internal.replay(recording) end

---Whether the innermost open recording uses the memory of an array.
---@param A lumat.Array|lumat.Sparse
---@return boolean
function internal.is_recorded(A) end

---Raises unless `fn` is a function.
---@param name string the public function
---@param fn any
function internal.check_function(name, fn) end

---Checks the options of `lm.loop`.
---@param options? lumat.LoopOptions
---@return number|lumat.Array max
---@return boolean fallback
function internal.loop_options(options, ...) end

---Records `fn` as the body of a loop, and runs that or adds it to the open recording.
---@param fn fun(): lumat.Array
---@param max number|lumat.Array
---@return integer|lumat.Array rounds
---@return boolean|lumat.Array finished
function internal.loop(fn, max) end

---Interrupts the context, as Ctrl-C does.
function internal.interrupt() end
