add_executable(opgate-worker main.cpp)
target_include_directories(opgate-worker PRIVATE ${PROJECT_SOURCE_DIR}/lib)
target_link_libraries(opgate-worker PRIVATE opgate_worker opgate_sdk)
opgate_runtime_target(opgate-worker)
