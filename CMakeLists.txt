cmake_minimum_required(VERSION 3.18)
file(STRINGS src/lumat.h version REGEX "^#define LUMAT_VERSION ")
string(REGEX MATCH "[0-9.]+" version "${version}")
project(lumat VERSION ${version} DESCRIPTION "GPU linear algebra, scripted in Lua" LANGUAGES C)

option(LUMAT_CUDA "Build the CUDA backend if the toolkit's headers are found" ON)
option(LUMAT_MPI "Build the plug-in for lm.dist if MPI is found" ON)
option(LUMAT_MODULE_ONLY "Build only what a stock luajit needs" OFF)
option(LUMAT_WERROR "Treat warnings as errors" OFF)
option(LUMAT_SANITIZE "Build with ASan and UBSan" OFF)
option(LUMAT_SANITIZE_THREADS "Build with ThreadSanitizer" OFF)
option(LUMAT_FUZZ "Link the file readers with clang's libFuzzer" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_FLAGS_RELEASE "-O2")
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)

add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes
                    -Wno-missing-field-initializers -fno-math-errno -fno-trapping-math
                    -fno-strict-aliasing)
# Wide vectors are passed only to functions that are inlined, so their calling convention is moot.
add_compile_options(-Wno-psabi)
if(LUMAT_WERROR)
  add_compile_options(-Werror)
endif()
if(LUMAT_SANITIZE)
  add_compile_options(-O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
elseif(LUMAT_SANITIZE_THREADS)
  # Lua's errors unwind through our frames, which the sanitizer must see.
  add_compile_options(-O0 -g1 -fsanitize=thread -fexceptions)
  add_link_options(-fsanitize=thread)
endif()

include(cmake/dependencies.cmake)

# Builds the files that match `patterns` below `root` into the lm_embedded list `symbol`.
function(lumat_embed symbol root patterns)
  list(TRANSFORM patterns PREPEND "${root}/")
  file(GLOB names CONFIGURE_DEPENDS RELATIVE "${root}" ${patterns})
  file(GLOB_RECURSE inputs CONFIGURE_DEPENDS "${root}/*.h" "${root}/*.cu*" "${root}/*.lua")
  string(REPLACE ";" "|" names "${names}")
  add_custom_command(
    OUTPUT ${symbol}.c
    COMMAND ${CMAKE_COMMAND} -DSYMBOL=${symbol} -DROOT=${root} -DFILES=${names}
            -DOUTPUT=${symbol}.c -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
    DEPENDS ${inputs} cmake/embed.cmake
    VERBATIM)
  target_sources(lumat_objects PRIVATE ${symbol}.c)
endfunction()

file(GLOB sources CONFIGURE_DEPENDS
     src/core/*.c src/expr/*.c src/ops/*.c src/cpu/*.c src/io/*.c src/bind/*.c)
add_library(lumat_objects OBJECT ${sources})
target_include_directories(lumat_objects PUBLIC src)
target_include_directories(lumat_objects SYSTEM PUBLIC ${LUAJIT_INCLUDE_DIRS})
target_link_libraries(lumat_objects PUBLIC lumat_lapack OpenMP::OpenMP_C ZLIB::ZLIB PkgConfig::LIBZIP m
                                           ${CSV_LIBRARY} ${CMAKE_DL_LIBS})
lumat_embed(lm_embedded_lua ${PROJECT_SOURCE_DIR}/lua "lumat/*.lua")
lumat_embed(lm_embedded_annotations ${PROJECT_SOURCE_DIR}/lua/lumat/meta "*.lua")

if(NOT LUMAT_SANITIZE AND NOT LUMAT_SANITIZE_THREADS)
  file(GLOB cpu_sources src/cpu/*.c)
  list(FILTER cpu_sources EXCLUDE REGEX "lu_lanes") # vectorised by hand, and only bloated by -O3
  set_source_files_properties(${cpu_sources} PROPERTIES COMPILE_OPTIONS -O3)
endif()

if(LUMAT_CUDA_INCLUDE_DIR)
  file(GLOB cuda_sources CONFIGURE_DEPENDS src/cuda/*.c)
  target_sources(lumat_objects PRIVATE ${cuda_sources})
  target_include_directories(lumat_objects SYSTEM PUBLIC ${LUMAT_CUDA_INCLUDE_DIR})
  target_compile_definitions(lumat_objects PUBLIC LUMAT_WITH_CUDA
                             LUMAT_CUDA_LIBRARY_DIR="${LUMAT_CUDA_LIBRARY_DIR}")
  lumat_embed(lm_embedded_kernels ${PROJECT_SOURCE_DIR}/src "cuda/kernels/*")
endif()

add_library(lumat SHARED)
set_target_properties(lumat PROPERTIES SOVERSION 0)
target_link_libraries(lumat PRIVATE lumat_objects PkgConfig::LUAJIT)

# For a stock luajit, which supplies Lua's symbols itself.
add_library(lumat_module MODULE)
target_link_libraries(lumat_module PRIVATE lumat_objects)
set_target_properties(lumat_module PROPERTIES PREFIX "" OUTPUT_NAME lumat)

# Never unloaded: OpenMP's threads and the deleters of DLPack tensors outlast a dlclose.
foreach(library lumat lumat_module)
  target_link_options(${library} PRIVATE LINKER:-z,nodelete
                      LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map)
endforeach()

include(cmake/dist.cmake)

if(LUMAT_MODULE_ONLY)
  return()
endif()

file(GLOB cli_sources CONFIGURE_DEPENDS src/cli/*.c)
add_executable(lumat_program ${cli_sources} src/core/launch.c)
target_include_directories(lumat_program PRIVATE src)
target_link_libraries(lumat_program PRIVATE lumat PkgConfig::LUAJIT PkgConfig::LIBEDIT)
set_target_properties(lumat_program PROPERTIES OUTPUT_NAME lumat)

# Tests of pure functions that Lua cannot reach: one program for each file.
file(GLOB unit_sources CONFIGURE_DEPENDS spec/unit/*.c)
if(LUMAT_CUDA_INCLUDE_DIR)
  file(GLOB cuda_unit_sources CONFIGURE_DEPENDS spec/unit/cuda/*.c)
endif()
foreach(source IN LISTS unit_sources cuda_unit_sources)
  get_filename_component(name ${source} NAME_WE)
  add_executable(unit_${name} ${source})
  target_include_directories(unit_${name} PRIVATE spec/unit)
  target_link_libraries(unit_${name} PRIVATE lumat_objects PkgConfig::LUAJIT)
  set_target_properties(unit_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY unit OUTPUT_NAME ${name})
endforeach()
foreach(name malloc calloc realloc reallocarray strdup strndup open_memstream posix_memalign)
  target_link_options(unit_allocation_failures PRIVATE LINKER:--wrap=${name})
endforeach()

if(LUMAT_CUDA_INCLUDE_DIR)
  target_link_options(unit_card_faults PRIVATE LINKER:--wrap=dlopen LINKER:--wrap=dlsym)
  add_executable(compile_kernel spec/unit/tools/compile_kernel.c)
  target_link_libraries(compile_kernel PRIVATE lumat_objects PkgConfig::LUAJIT)
endif()

# Without libFuzzer its target is only compiled.
add_library(fuzz_target OBJECT spec/fuzz/load.c)
target_link_libraries(fuzz_target PRIVATE lumat_objects)
if(LUMAT_FUZZ)
  file(GLOB readers src/io/*.c src/ops/sparse*.c)
  set_source_files_properties(${readers} PROPERTIES COMPILE_OPTIONS -fsanitize=fuzzer-no-link
                              COMPILE_DEFINITIONS FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION)
  add_executable(fuzz_load)
  target_link_libraries(fuzz_load PRIVATE fuzz_target lumat_objects PkgConfig::LUAJIT)
  target_link_options(fuzz_load PRIVATE -fsanitize=fuzzer)
endif()

add_subdirectory(bench)
include(cmake/install.cmake)
