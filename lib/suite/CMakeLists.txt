opgate_library(suite PUBLIC opgate_model opgate_support)
target_include_directories(opgate_suite SYSTEM PRIVATE ${OPGATE_TOML_INCLUDE})
# toml++ is slow to compile and its macros are set for one file, so that file stands alone.
set_source_files_properties(toml_tree.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
