-- Runs busted inside lumat, on the default device: `lumat spec/run.lua [busted's options] [files]`.
local root = arg[0]:match "^(.*)spec/run%.lua$"
package.path = root .. "?.lua;" .. package.path
table.insert(arg, 1, "--helper=" .. root .. "spec/support/leaks.lua")
table.insert(arg, 1, "--no-auto-insulate")
require "lumat"
require "busted.runner" { standalone = false }
