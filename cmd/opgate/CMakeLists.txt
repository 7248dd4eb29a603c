# Each subcommand is one file, which registers itself. The subcommands compile apart from CLI11, which is slow.
add_executable(opgate)
opgate_add_folder_sources(opgate)
set_source_files_properties(command.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS -O0)
set_target_properties(opgate PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_libraries(opgate PRIVATE CLI11::CLI11)
# The worker is left out: code under test never runs in this program.
foreach(part audit baseline bisect dashboard formats gate history judge measure merge model publish repo report
    scaffold sources suite support text tune)
  target_link_libraries(opgate PRIVATE opgate_${part})
endforeach()
opgate_check_includes(opgate)
install(TARGETS opgate RUNTIME DESTINATION bin)
