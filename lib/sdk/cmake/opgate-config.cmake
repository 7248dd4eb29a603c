# find_package(opgate) gives the target opgate::sdk, which is headers alone, and:
#
#   opgate_add_provider(<name> <source>... [LINK <library>...])
#
# It builds lib<name>.so at the top of the build folder, from C, C++ or CUDA sources.

get_filename_component(opgate_PREFIX "${CMAKE_CURRENT_LIST_DIR}/../../.." REALPATH)
if(NOT TARGET opgate::sdk)
  add_library(opgate::sdk INTERFACE IMPORTED)
  set_target_properties(opgate::sdk PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${opgate_PREFIX}/include")
endif()

function(opgate_add_provider name)
  cmake_parse_arguments(PARSE_ARGV 1 given "" "" LINK)
  if(NOT given_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "opgate_add_provider(${name}) needs sources, as in opgate_add_provider(${name} kernels.cu)")
  endif()
  get_property(languages GLOBAL PROPERTY ENABLED_LANGUAGES)
  if(given_UNPARSED_ARGUMENTS MATCHES "\\.cu(;|$)" AND NOT CUDA IN_LIST languages)
    message(FATAL_ERROR "opgate_add_provider(${name}) has a .cu source: add CUDA to the LANGUAGES of project()")
  endif()
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES AND NOT "${CMAKE_CXX_FLAGS} ${CMAKE_C_FLAGS}" MATCHES "-O")
    message(WARNING "opgate would time unoptimised code in ${name}: configure with -DCMAKE_BUILD_TYPE=Release")
  endif()

  add_library(${name} MODULE ${given_UNPARSED_ARGUMENTS})
  target_link_libraries(${name} PRIVATE opgate::sdk ${given_LINK})
  foreach(language CXX CUDA)
    if(language IN_LIST languages)
      string(TOLOWER ${language}_std_17 standard)
      target_compile_features(${name} PRIVATE ${standard})
    endif()
  endforeach()
  set_target_properties(${name} PROPERTIES
    # The generator expression keeps a multi-configuration generator from adding a folder.
    LIBRARY_OUTPUT_DIRECTORY "$<1:${CMAKE_BINARY_DIR}>"
    # A copy of the checkout, such as a base, must find its own libraries and not those of the original.
    BUILD_RPATH_USE_ORIGIN ON
    C_VISIBILITY_PRESET hidden CXX_VISIBILITY_PRESET hidden CUDA_VISIBILITY_PRESET hidden)
  # The worker may hold other providers and another CUDA runtime, which must not be mixed with this one's.
  target_link_options(${name} PRIVATE LINKER:--exclude-libs,ALL)
endfunction()
