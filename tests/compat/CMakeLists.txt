add_library(compat_v1 MODULE v1/kernels.cpp)
target_link_libraries(compat_v1 PRIVATE opgate::sdk)
