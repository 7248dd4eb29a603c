# libscripted.so, the provider of the end-to-end tests. tests/e2e/scripted.py makes projects with it.
add_library(scripted MODULE provider.cpp)
target_link_libraries(scripted PRIVATE opgate::sdk)
target_compile_options(scripted PRIVATE -O0 -fno-sanitize=all)
