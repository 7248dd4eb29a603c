file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.py)
foreach(module IN LISTS modules)
  opgate_runtime_file(${module} providers/pytorch/${module})
endforeach()
