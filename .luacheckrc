std = "luajit"
max_line_length = 120
codes = true
exclude_files = { "build*/", ".offline/" }

files["spec/**/*_spec.lua"] = { std = "+busted" }
-- Declarations for the language server, whose bodies are empty.
files["lua/lumat/meta/"] = { unused = false, unused_args = false, ignore = { "241" } }
