# Fails where a file of FOLDER includes a header from a folder of LIB that it does not depend on.
#
#   cmake -DLIB=lib -DFOLDER=lib/judge "-DLINKED=opgate_model;opgate_stats" -P cmake/CheckIncludes.cmake
cmake_minimum_required(VERSION 3.22)

file(GLOB_RECURSE sources ${FOLDER}/*.h ${FOLDER}/*.cpp ${FOLDER}/*.cu ${FOLDER}/*.cuh)
set(include_line "^[ \t]*#[ \t]*include[ \t]*[\"<](\\.\\./)*(lib/)?([a-z_]+)/")
foreach(source IN LISTS sources)
  file(STRINGS ${source} lines REGEX "${include_line}")
  foreach(line IN LISTS lines)
    string(REGEX MATCH "${include_line}" matched "${line}")
    set(used ${CMAKE_MATCH_3})
    if(used AND IS_DIRECTORY ${LIB}/${used} AND NOT ${LIB}/${used} STREQUAL FOLDER AND NOT opgate_${used} IN_LIST LINKED)
      message(SEND_ERROR "${source} has ${line}, but its CMakeLists.txt does not name opgate_${used}. "
        "Name it there if that follows the flow in docs/architecture.md; otherwise move the code.")
    endif()
  endforeach()
endforeach()
