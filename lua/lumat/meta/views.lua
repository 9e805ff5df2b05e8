---@meta
-- views: Reading, slicing, reshaping, changing and copying arrays. Ranges include both ends.

---@class lumat
local lm = {}

---@class lumat.Array
local Array = {}

-- Reading

---The elements as nested tables. Waits.
---```lua
---local A = lm.array { { 1, 2 }, { 3, 4 } }
---print(A:totable()[2][1]) --> 3
---```
---@param A lumat.Array
---@return any
function lm.totable(A) end
Array.totable = lm.totable

---The only element. Waits.
---```lua
---print(lm.array { { 7 } }:item()) --> 7
---```
---@param A lumat.Array
---@return any
function lm.item(A) end
Array.item = lm.item

---The element at one index for each axis. Waits.
---```lua
---local A = lm.array { { 1, 2 }, { 3, 4 } }
---print(A:get(2, 1), A:get(-1, -1)) --> 3  4
---```
---@param A lumat.Array
---@param ... number
---@return any
function lm.get(A, ...) end
Array.get = lm.get

-- Views

---A view at the leading indices; with all of them, a 0-d array that aliases that element.
---```lua
---local A = lm.array { { 1, 2 }, { 3, 4 } }
---A:at(1, 2):fill(0)
---print(A:at(1)) --> 1 0
---```
---@param A lumat.Array
---@param ... number
---@return lumat.Array
function lm.at(A, ...) end
Array.at = lm.at

---A view by an inclusive `{first, last, step}` or an index for each leading axis; `{}` is a whole axis.
---```lua
---local A = lm.range(1, 6):reshape { 2, 3 }
---print(A:slice({}, { 2, 3 })) --> 2 3 / 5 6
---print(A:slice(2, { nil, nil, -1 })) --> 6 5 4
---```
---@param A lumat.Array
---@param ... table|number
---@return lumat.Array
function lm.slice(A, ...) end
Array.slice = lm.slice

---A view with the axes in the order given, as a list or as arguments.
---```lua
---print(unpack(lm.zeros { 2, 3, 4 }:permute(3, 1, 2).shape)) --> 4  2  3
---```
---@param A lumat.Array
---@param ... integer|integer[]
---@return lumat.Array
function lm.permute(A, ...) end
Array.permute = lm.permute

---The elements in a new shape, of which one extent may be -1: a view if possible, and else a copy.
---```lua
---print(lm.range(1, 6):reshape { 2, -1 }) --> 1 2 3 / 4 5 6
---```
---@param A lumat.Array
---@param ... lumat.Shape
---@return lumat.Array
function lm.reshape(A, ...) end
Array.reshape = lm.reshape

---A view that is broadcast to a shape, and cannot be written.
---```lua
---print(lm.array { 1, 2 }:expand { 2, 2 }) --> 1 2 / 1 2
---```
---@param A lumat.Array
---@param ... lumat.Shape
---@return lumat.Array
function lm.expand(A, ...) end
Array.expand = lm.expand

---A view with a new axis of extent 1 at this place.
---```lua
---local v = lm.array { 1, 2 }
---print(v:unsqueeze(2) * v) --> 1 2 / 2 4
---```
---@param A lumat.Array
---@param axis integer|{axis: integer}
---@return lumat.Array
function lm.unsqueeze(A, axis) end
Array.unsqueeze = lm.unsqueeze

---A view without this axis of extent 1, or without all such axes.
---```lua
---print(unpack(lm.zeros { 1, 3, 1, 2 }:squeeze().shape)) --> 3  2
---```
---@param A lumat.Array
---@param axis? integer|{axis: integer}
---@return lumat.Array
function lm.squeeze(A, axis) end
Array.squeeze = lm.squeeze

---A view of a diagonal of each matrix; a positive offset lies above the main one.
---```lua
---local A = lm.array { { 1, 2 }, { 3, 4 } }
---A:diagonal():fill(0)
---print(A) --> 0 2 / 3 0
---```
---@param A lumat.Array
---@param offset? integer|{offset: integer}
---@return lumat.Array
function lm.diagonal(A, offset) end
Array.diagonal = lm.diagonal

-- Changing and copying

---Writes the last argument at the indices before it, and returns the array.
---```lua
---local A = lm.array { { 1, 2 }, { 3, 4 } }
---print(A:set(1, 2, 9)) --> 1 9 / 3 4
---```
---@param A lumat.Array
---@param ... lumat.Scalar|lumat.Array|table
---@return lumat.Array
function lm.set(A, ...) end
Array.set = lm.set

---Writes `B`, broadcast and converted, and returns the array. The two may overlap.
---```lua
---local A = lm.array { { 1, 2 }, { 3, 4 } }
---A:slice({}, 1):assign { 7, 8 }
---print(A) --> 7 2 / 8 4
---```
---@param A lumat.Array
---@param B lumat.Array|lumat.Scalar|table
---@return lumat.Array
function lm.assign(A, B) end
Array.assign = lm.assign

---Sets every element to a value or a 0-d array, and returns the array.
---```lua
---print(lm.empty(3):fill(2)) --> 2 2 2
---```
---@param A lumat.Array
---@param value lumat.Scalar|lumat.Array
---@return lumat.Array
function lm.fill(A, value) end
Array.fill = lm.fill

---A copy, row-major by default.
---```lua
---local A = lm.array { { 1, 2 }, { 3, 4 } }
---print(unpack(A:copy { order = "F" }.strides)) --> 1  2
---```
---@param A lumat.Array
---@param options? lumat.LayoutOptions
---@return lumat.Array
function lm.copy(A, options) end
Array.copy = lm.copy

---A copy in another type.
---```lua
---print(lm.array { 1.9, -1.9 }:astype "i32") --> 1 -1
---```
---@param A lumat.Array
---@param dtype lumat.DType
---@param options? lumat.LayoutOptions
---@return lumat.Array
function lm.astype(A, dtype, options) end
Array.astype = lm.astype

---A copy on a device.
---```lua
---print(lm.ones(2):to("cpu").device) --> cpu
---```
---@param A lumat.Array
---@param device string
---@return lumat.Array
function lm.to(A, device) end
Array.to = lm.to

---A copy of the places that the indices name along an axis.
---```lua
---local A = lm.array { { 1, 2 }, { 3, 4 } }
---print(A:take({ 2, 2, 1 }, { axis = 2 })) --> 2 2 1 / 4 4 3
---```
---@param A lumat.Array
---@param indices lumat.Array|table|number
---@param options? lumat.AlongOptions
---@return lumat.Array
function lm.take(A, indices, options) end
Array.take = lm.take

---Adds values at the places that the indices name along an axis, duplicates too, and returns the array.
---```lua
---print(lm.zeros(3):scatter_add({ 1, 3, 3 }, 1)) --> 1 0 2
---```
---@param A lumat.Array
---@param indices lumat.Array|table|number
---@param values lumat.Array|lumat.Scalar|table
---@param options? lumat.AlongOptions
---@return lumat.Array
function lm.scatter_add(A, indices, values, options) end
Array.scatter_add = lm.scatter_add

---Gives up the memory now. Views stay valid, and any other use is an error.
---```lua
---local A = lm.zeros { 100, 100 }
---A:free()
---print(A)
---```
---@param A lumat.Array
function lm.free(A) end
Array.free = lm.free
