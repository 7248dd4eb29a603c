# opgate brings its Python package to whichever interpreter a suite names.
file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} opgate/*.py opgate/py.typed)
foreach(module IN LISTS modules)
  opgate_runtime_file(${module} python/${module})
endforeach()
