# The plug-in behind lm.dist. It alone links MPI, and it loads NCCL itself.
if(LUMAT_MPI)
  find_package(MPI QUIET COMPONENTS C)
endif()
if(NOT LUMAT_MPI OR NOT MPI_C_FOUND)
  message(NOTICE "lumat: building without MPI; a job of several ranks needs LUMAT_MPI=ON and Open MPI")
  return()
endif()

file(GLOB dist_sources CONFIGURE_DEPENDS src/dist/*.c)
add_library(lumat_dist MODULE ${dist_sources})
set_target_properties(lumat_dist PROPERTIES PREFIX "" OUTPUT_NAME lumat-dist)
target_include_directories(lumat_dist PRIVATE src)
target_link_libraries(lumat_dist PRIVATE MPI::MPI_C m ${CMAKE_DL_LIBS})
# Every rank must get the same bits, whichever operand of a complex product is its own.
target_compile_options(lumat_dist PRIVATE -O3 -ffp-contract=off)
add_dependencies(lumat lumat_dist)
add_dependencies(lumat_module lumat_dist)

if(LUMAT_CUDA_INCLUDE_DIR)
  find_path(NCCL_HEADERS nccl.h HINTS ${LUMAT_CUDA_INCLUDE_DIR} ENV NCCL_HOME PATH_SUFFIXES include)
endif()
if(LUMAT_CUDA_INCLUDE_DIR AND NCCL_HEADERS)
  target_sources(lumat_dist PRIVATE src/cuda/library_path.c)
  target_include_directories(lumat_dist SYSTEM PRIVATE ${LUMAT_CUDA_INCLUDE_DIR} ${NCCL_HEADERS})
  target_compile_definitions(lumat_dist PRIVATE LUMAT_WITH_NCCL
                             LUMAT_CUDA_LIBRARY_DIR="${LUMAT_CUDA_LIBRARY_DIR}")
endif()
