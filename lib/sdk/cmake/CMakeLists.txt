# find_package(opgate). The build tree gets the layout of an installation, so one file serves both.
include(CMakePackageConfigHelpers)

set(package lib/cmake/opgate)
configure_file(opgate-config.cmake ${PROJECT_BINARY_DIR}/${package}/opgate-config.cmake COPYONLY)
write_basic_package_version_file(${PROJECT_BINARY_DIR}/${package}/opgate-config-version.cmake
  COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
install(DIRECTORY ${PROJECT_BINARY_DIR}/${package}/ DESTINATION ${package})

file(GLOB headers CONFIGURE_DEPENDS ../include/opgate/*)
foreach(header IN LISTS headers)
  get_filename_component(name ${header} NAME)
  configure_file(${header} ${PROJECT_BINARY_DIR}/include/opgate/${name} COPYONLY)
endforeach()
