---@meta
-- runtime: Devices, waits, counters, and scalars that stay on the device.

---@class lumat
local lm = {}

---@class lumat.Stats
---@field launches integer Commands run.
---@field waits integer Times that the host waited for a device; the CPU counts those that a GPU would make.
---@field compiles integer Kernels compiled, not counting those found in the cache.
---@field bytes integer Memory that arrays hold now.
---@field peak_bytes integer The most that they have held.

---@class lumat.Info
---@field version string lumat's version.
---@field lua string LuaJIT's version.
---@field device string The default device.
---@field name string Its hardware.
---@field memory_bytes integer All its memory.
---@field threads? integer On the CPU: the threads in use.
---@field blas? string On the CPU: how OpenBLAS was built.
---@field capability? string On a GPU: its compute capability.
---@field multiprocessors? integer On a GPU.
---@field driver? string On a GPU: the CUDA version of the driver.
---@field nvrtc? string On a GPU: the compiler's version.

---The default device: `"cpu"` or `"cuda:N"`.
---```lua
---print(lm.device(), lm.ones(3).device)
---```
---@return string
function lm.device() end

---Chooses the default device: `"cpu"`, `"cuda"` or `"cuda:N"`. One that is missing is an error that says why.
---```lua
---local before = lm.device()
---lm.set_device "cpu"
---print(lm.ones(3).device) --> cpu
---lm.set_device(before)
---```
---@param name string
function lm.set_device(name) end

---Waits for all queued work, and raises any error that a device has found.
---```lua
---lm.pointer_mode("device", lm.solve, lm.zeros { 2, 2 }, lm.ones(2)) -- singular, but only queued
---print((pcall(lm.sync))) --> false
---```
function lm.sync() end

---The seconds that `fn(...)` takes, with the work that it queues.
---```lua
---local A = lm.random { 100, 100 }
---print(lm.time(lm.matmul, A, A), "seconds")
---```
---@param fn function
---@param ... any
---@return number
function lm.time(fn, ...) end

---Describes the default device and the libraries.
---```lua
---print(lm.info().name, lm.info().memory_bytes / 2 ^ 30, "GiB")
---```
---@return lumat.Info
function lm.info() end

---Counts what has happened so far.
---```lua
---local before = lm.stats().waits
---lm.ones(3):sum()
---print(lm.stats().waits - before) --> 1
---```
---@return lumat.Stats
function lm.stats() end

---Runs `fn(...)` in a pointer mode and returns its results. With no arguments, tells the mode.
---```lua
---local x = lm.array { 3, 4 }
---local unit = lm.pointer_mode("device", function() return x / x:norm() end) -- no wait
---print(unit) --> 0.6 0.8
---```
---@param mode? "host"|"device"
---@param fn? function
---@param ... any
---@return any ...
function lm.pointer_mode(mode, fn, ...) end

---Describes a function, a value, a name or a topic. With no argument, lists the topics. At the prompt it is `help`.
---```lua
---lm.help(lm.solve)
---lm.help "blas.axpy"
---```
---@param subject? any
function lm.help(subject) end
