# Builds the examples against an installed lumat: cmake -S . -B build -DCMAKE_PREFIX_PATH=PREFIX
cmake_minimum_required(VERSION 3.18)
project(lumat_hosts LANGUAGES C)

find_package(lumat 0.1 REQUIRED)

add_executable(plain_host plain_host.c)
target_link_libraries(plain_host PRIVATE lumat::lumat m)

find_package(PkgConfig REQUIRED)
pkg_check_modules(LUAJIT REQUIRED IMPORTED_TARGET luajit)
add_executable(lua_host lua_host.c)
target_link_libraries(lua_host PRIVATE lumat::lumat PkgConfig::LUAJIT m)

include(CheckLanguage)
check_language(CUDA)
if(CMAKE_CUDA_COMPILER)
  enable_language(CUDA)
  add_executable(simulation simulation.cu)
  target_link_libraries(simulation PRIVATE lumat::lumat)
endif()
