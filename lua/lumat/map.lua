---The list of what `convert` makes of each item.
---@param list any[]
---@param convert fun(item: any): any
---@return any[]
return function(list, convert)
  local results = {}
  for i, item in ipairs(list) do
    results[i] = convert(item)
  end
  return results
end
