# Install rules: the headers, both libraries, a CMake package and a pkg-config file. All of it can be moved.
include(CMakePackageConfigHelpers)
set(package ${CMAKE_INSTALL_LIBDIR}/cmake/dunnock)

install(DIRECTORY include/ TYPE INCLUDE PATTERN module.modulemap EXCLUDE)
install(FILES ${static} TYPE LIB)
install(TARGETS dunnock EXPORT dunnock)
if(TARGET dunnock_shared)
    install(TARGETS dunnock_shared EXPORT dunnock)
endif()
install(EXPORT dunnock NAMESPACE dunnock:: FILE dunnockConfig.cmake DESTINATION ${package})
write_basic_package_version_file(dunnockConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/dunnockConfigVersion.cmake DESTINATION ${package})

list(JOIN system_libraries " " private_libraries)
file(RELATIVE_PATH includes ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(packaging/dunnock.pc.in dunnock.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/dunnock.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
