# What kernel authors use. Providers link this target and nothing else of opgate.
add_library(opgate_sdk INTERFACE)
add_library(opgate::sdk ALIAS opgate_sdk)
target_include_directories(opgate_sdk INTERFACE
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
install(DIRECTORY include/opgate DESTINATION include)
