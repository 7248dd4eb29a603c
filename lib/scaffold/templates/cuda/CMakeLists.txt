cmake_minimum_required(VERSION 3.22)
if(NOT CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  set(CMAKE_CUDA_ARCHITECTURES 80 90)
endif()
project(mine LANGUAGES CXX CUDA)

find_package(opgate 1 REQUIRED)
opgate_add_provider(mine kernels.cu)  # add `LINK your_library` to gate that library's kernels
