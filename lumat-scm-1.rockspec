-- Builds the module for a stock luajit. In a checkout: luarocks --lua-version 5.1 make
rockspec_format = "3.0"
package = "lumat"
version = "scm-1"
source = { url = "." }
description = {
  summary = "GPU linear algebra, scripted in Lua",
  detailed = "It needs LuaJIT, CMake and the libraries that docs/install.md lists.",
}
supported_platforms = { "linux" }
dependencies = { "lua == 5.1" }
build = {
  type = "command",
  build_command = "cmake -S . -B build-rock -DLUMAT_MODULE_ONLY=ON && "
    .. "cmake --build build-rock --target lumat_module --parallel `nproc`",
  install_command = "test ! -f build-rock/lumat-dist.so || cp build-rock/lumat-dist.so '$(LIBDIR)'",
  install = { lib = { lumat = "build-rock/lumat.so" } },
}
