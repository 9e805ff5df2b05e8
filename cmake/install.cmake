# What `cmake --install` and CPack deliver. All of it can be moved to another prefix.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# The link path keeps OpenBLAS's OpenMP build in front of the system's default one.
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(lumat_program PROPERTIES INSTALL_RPATH $ORIGIN/${bin_to_lib})
set_target_properties(lumat lumat_module PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)

install(TARGETS lumat_program)
install(TARGETS lumat EXPORT lumat INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
# Below /usr, Debian's luajit looks only in its architecture's folder. The prefix is known only when
# installing, so the choice is made then.
set(choose_modules "set(modules ${CMAKE_INSTALL_LIBDIR}/lua/5.1)
                    if(CMAKE_INSTALL_PREFIX MATCHES /usr$ AND EXISTS /etc/debian_version)
                      set(modules lib/${CMAKE_LIBRARY_ARCHITECTURE}/lua/5.1)
                    endif()")
install(CODE "${choose_modules}")
install(TARGETS lumat_module DESTINATION [[${modules}]])
# Each of the two looks for the plug-in beside itself. It is a .deb of its own, which alone needs MPI.
if(TARGET lumat_dist)
  set_target_properties(lumat_dist PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS lumat_dist DESTINATION ${CMAKE_INSTALL_LIBDIR} COMPONENT mpi)
  install(CODE "${choose_modules}" COMPONENT mpi)
  install(TARGETS lumat_dist DESTINATION [[${modules}]] COMPONENT mpi)
endif()
install(FILES src/lumat.h TYPE INCLUDE)
install(DIRECTORY lua/lumat/meta examples DESTINATION ${CMAKE_INSTALL_DATADIR}/lumat)
install(FILES README.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)
configure_file(packaging/lumat.1.in lumat.1 @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/lumat.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)

file(RELATIVE_PATH lib_to_include ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(packaging/lumat.pc.in lumat.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/lumat.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/lumat)
install(EXPORT lumat NAMESPACE lumat:: FILE lumatConfig.cmake DESTINATION ${package_folder})
write_basic_package_version_file(lumatConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/lumatConfigVersion.cmake DESTINATION ${package_folder})

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_FILE_NAME lumat-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_DESCRIPTION "Solves batches of small systems, combines sparse matrices and runs loops of BLAS steps, on a
CUDA card or else on OpenBLAS. This package has the program, the C library and the LuaJIT module.")
set(CPACK_PACKAGE_CONTACT unspecified CACHE STRING "The maintainer that the .deb names")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION math)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS libopenblas0-openmp)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_UNSPECIFIED_PACKAGE_NAME lumat)
set(CPACK_DEBIAN_UNSPECIFIED_PACKAGE_RECOMMENDS gnuplot-nox)
set(CPACK_DEBIAN_UNSPECIFIED_PACKAGE_SUGGESTS "luajit, lumat-mpi")
set(CPACK_DEBIAN_MPI_PACKAGE_DEPENDS "lumat (= ${PROJECT_VERSION}), openmpi-bin")
set(CPACK_DEBIAN_MPI_DESCRIPTION "The plug-in that lets a lumat script run as several ranks, under mpirun or srun.")
include(CPack)
