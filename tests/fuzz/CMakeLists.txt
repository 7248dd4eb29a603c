# tests/fuzz/run builds this with libFuzzer. Every other build replays the seeds, which keeps the targets true.
option(OPGATE_FUZZ "Link the fuzz targets with libFuzzer" OFF)

add_executable(fuzz)
opgate_add_folder_sources(fuzz)
target_compile_options(fuzz PRIVATE -O0)
target_include_directories(fuzz PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(fuzz PRIVATE
  opgate_formats opgate_judge opgate_publish opgate_report opgate_suite opgate_tolerances opgate_worker_core)
set_target_properties(fuzz PROPERTIES LINKER_LANGUAGE CXX)
if(OPGATE_FUZZ)
  target_compile_definitions(fuzz PRIVATE OPGATE_FUZZ)
  target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
else()
  add_test(NAME fuzz_seeds COMMAND fuzz ${CMAKE_CURRENT_SOURCE_DIR}/seeds)
endif()
