cmake_minimum_required(VERSION 3.22)
project(mine LANGUAGES CXX)

find_package(opgate 1 REQUIRED)
opgate_add_provider(mine kernels.cpp)  # add `LINK your_library` to gate that library's kernels
