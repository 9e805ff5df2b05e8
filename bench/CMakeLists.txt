# The vendors' routines called from C, which the benchmarks load through LuaJIT's FFI.
file(GLOB cpu_sources CONFIGURE_DEPENDS vendor/cpu_*.c)
file(GLOB cuda_sources CONFIGURE_DEPENDS vendor/cuda_*.c)
set(CMAKE_C_VISIBILITY_PRESET default)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)
add_compile_options(-Wno-missing-prototypes)

if(cpu_sources)
  add_library(vendor_cpu MODULE ${cpu_sources})
  target_link_libraries(vendor_cpu PRIVATE lumat_lapack OpenMP::OpenMP_C)
endif()

if(LUMAT_CUDA_INCLUDE_DIR)
  find_library(CUDART_LIBRARY cudart HINTS ${LUMAT_CUDA_LIBRARY_DIR})
  find_library(CUBLAS_LIBRARY cublas HINTS ${LUMAT_CUDA_LIBRARY_DIR})
  find_library(CUSOLVER_LIBRARY cusolver HINTS ${LUMAT_CUDA_LIBRARY_DIR})
  find_library(CUSPARSE_LIBRARY cusparse HINTS ${LUMAT_CUDA_LIBRARY_DIR})
  if(cuda_sources AND CUDART_LIBRARY AND CUBLAS_LIBRARY AND CUSOLVER_LIBRARY AND CUSPARSE_LIBRARY)
    add_library(vendor_cuda MODULE ${cuda_sources})
    target_include_directories(vendor_cuda SYSTEM PRIVATE ${LUMAT_CUDA_INCLUDE_DIR})
    target_link_libraries(vendor_cuda PRIVATE ${CUDART_LIBRARY} ${CUBLAS_LIBRARY}
                                              ${CUSOLVER_LIBRARY} ${CUSPARSE_LIBRARY})
  endif()
endif()
