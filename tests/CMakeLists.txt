find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)

opgate_add_subdirectories(.)
