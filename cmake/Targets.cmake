# How a folder becomes a target.

# What opgate needs at run time, beside the program: the same layout in the build tree and when installed.
set(OPGATE_RUNTIME_SUBDIR lib/opgate)
set(OPGATE_RUNTIME_DIR ${PROJECT_BINARY_DIR}/${OPGATE_RUNTIME_SUBDIR})

function(opgate_add_subdirectories parent)
  file(GLOB lists CONFIGURE_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/${parent}/*/CMakeLists.txt)
  foreach(list IN LISTS lists)
    get_filename_component(folder ${list} DIRECTORY)
    add_subdirectory(${folder})
  endforeach()
endfunction()

# Gives a target the .cpp files of the current folder. They compile as one unit, since most of the time goes
# into library headers; so a name in an anonymous namespace must be unique within its folder.
function(opgate_add_folder_sources target)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  target_sources(${target} PRIVATE ${sources})
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
endfunction()

# Makes the target's build fail where the current folder includes a folder of lib/ that the target does not
# link directly.
function(opgate_check_includes target)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.h *.cpp *.cu *.cuh)
  set(script ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/CheckIncludes.cmake)
  add_custom_command(OUTPUT includes.checked DEPENDS ${sources} ${script} VERBATIM
    COMMAND ${CMAKE_COMMAND} -DLIB=${PROJECT_SOURCE_DIR}/lib -DFOLDER=${CMAKE_CURRENT_SOURCE_DIR}
      "-DLINKED=$<TARGET_PROPERTY:${target},LINK_LIBRARIES>" -P ${script}
    COMMAND ${CMAKE_COMMAND} -E touch includes.checked)
  target_sources(${target} PRIVATE includes.checked)
endfunction()

# opgate_library(judge PUBLIC opgate_model PRIVATE opgate_stats) makes opgate_judge from the current folder.
function(opgate_library name)
  add_library(opgate_${name} STATIC)
  opgate_add_folder_sources(opgate_${name})
  target_include_directories(opgate_${name} PUBLIC ${PROJECT_SOURCE_DIR}/lib)
  target_link_libraries(opgate_${name} ${ARGN})
  opgate_check_includes(opgate_${name})
endfunction()

# opgate_test(judge opgate_judge) makes the GoogleTest program test_judge from the current folder.
function(opgate_test name)
  add_executable(test_${name})
  opgate_add_folder_sources(test_${name})
  target_compile_options(test_${name} PRIVATE -O0)
  target_include_directories(test_${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(test_${name} PRIVATE ${ARGN} GTest::gmock GTest::gtest_main)
  add_test(NAME ${name} COMMAND test_${name} --gtest_brief=1 WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
endfunction()

# Copies a file into the run-time folder of the build tree, and installs it.
function(opgate_runtime_file source destination)
  configure_file(${source} ${OPGATE_RUNTIME_DIR}/${destination} COPYONLY)
  get_filename_component(folder ${OPGATE_RUNTIME_SUBDIR}/${destination} DIRECTORY)
  install(FILES ${OPGATE_RUNTIME_DIR}/${destination} DESTINATION ${folder})
endfunction()

# Builds a program or shared library into the run-time folder, and installs it.
function(opgate_runtime_target target)
  set_target_properties(${target} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${OPGATE_RUNTIME_DIR} LIBRARY_OUTPUT_DIRECTORY ${OPGATE_RUNTIME_DIR}
    BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$ORIGIN" INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS ${target} RUNTIME DESTINATION ${OPGATE_RUNTIME_SUBDIR} LIBRARY DESTINATION ${OPGATE_RUNTIME_SUBDIR})
endfunction()
