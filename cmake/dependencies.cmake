find_package(PkgConfig REQUIRED)
pkg_check_modules(LUAJIT REQUIRED IMPORTED_TARGET luajit)
find_package(OpenMP REQUIRED)
find_package(ZLIB REQUIRED)
pkg_check_modules(LIBZIP REQUIRED IMPORTED_TARGET libzip)
find_library(CSV_LIBRARY csv REQUIRED)

# OpenBLAS's OpenMP build runs serially inside our parallel loops. Debian keeps it in its own folder.
set(multiarch ${CMAKE_LIBRARY_ARCHITECTURE})
find_library(OPENBLAS_LIBRARY openblas HINTS /usr/lib/${multiarch}/openblas-openmp REQUIRED)
find_path(OPENBLAS_INCLUDE_DIR openblas_config.h HINTS /usr/include/${multiarch}/openblas-openmp
          PATH_SUFFIXES openblas REQUIRED)
find_library(LAPACKE_LIBRARY lapacke REQUIRED)
add_library(lumat_lapack INTERFACE)
target_include_directories(lumat_lapack SYSTEM INTERFACE ${OPENBLAS_INCLUDE_DIR})
target_link_libraries(lumat_lapack INTERFACE ${OPENBLAS_LIBRARY} ${LAPACKE_LIBRARY})

# Only the toolkit's headers are needed to build: its libraries load when they are first used.
set(LUMAT_CUDA_INCLUDE_DIR "")
if(LUMAT_CUDA)
  find_path(CUDA_HEADERS nvrtc.h HINTS ENV CUDA_HOME ENV CUDA_PATH PATHS /usr/local/cuda /opt/cuda
            PATH_SUFFIXES include)
endif()
if(LUMAT_CUDA AND CUDA_HEADERS AND EXISTS ${CUDA_HEADERS}/cusolverDn.h)
  file(STRINGS ${CUDA_HEADERS}/cuda.h cuda_version REGEX "^#define CUDA_VERSION ")
  string(REGEX MATCH "[0-9]+" cuda_version "${cuda_version}")
  if(cuda_version GREATER_EQUAL 12040)
    set(LUMAT_CUDA_INCLUDE_DIR ${CUDA_HEADERS})
    get_filename_component(LUMAT_CUDA_LIBRARY_DIR ${CUDA_HEADERS}/../lib64 ABSOLUTE)
  endif()
endif()
if(NOT LUMAT_CUDA_INCLUDE_DIR)
  message(NOTICE "lumat: building for the CPU only; a GPU needs LUMAT_CUDA=ON and CUDA 12.4 or later")
endif()
