# The built-in provider: one library for each kind of device. A file's name says where it goes:
#   cpu*.cpp                the CPU library
#   cuda*.cpp, *.cu         the CUDA library; *_sm90a.cu is compiled for Hopper's own instructions alone
#   any other .cpp          both
# The .cpp files of all folders compile together, so each folder keeps to a namespace of its own.

file(GLOB shared_sources CONFIGURE_DEPENDS */*.cpp)
file(GLOB cpu_sources CONFIGURE_DEPENDS */cpu*.cpp)
file(GLOB cuda_host_sources CONFIGURE_DEPENDS */cuda*.cpp)
file(GLOB cuda_sources CONFIGURE_DEPENDS */*.cu)
file(GLOB hopper_sources CONFIGURE_DEPENDS */*_sm90a.cu)
list(REMOVE_ITEM shared_sources ${cpu_sources} ${cuda_host_sources})
if(hopper_sources)
  list(REMOVE_ITEM cuda_sources ${hopper_sources})
endif()

# Kernels and references are optimised in every build type: unoptimised, they are too slow to test with.
function(opgate_kernel_library target type)
  add_library(${target} ${type} ${ARGN})
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(${target} PRIVATE opgate::sdk)
  target_compile_options(${target} PRIVATE -O3)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
endfunction()

function(opgate_kernel_provider device)
  opgate_kernel_library(opgate_kernels_${device} MODULE ${ARGN})
  target_link_libraries(opgate_kernels_${device} PRIVATE opgate_kernel_definitions)
  set_target_properties(opgate_kernels_${device} PROPERTIES OUTPUT_NAME opgate-kernels-${device})
  opgate_runtime_target(opgate_kernels_${device})
  add_dependencies(opgate_kernels opgate_kernels_${device})
endfunction()

add_custom_target(opgate_kernels)
opgate_kernel_library(opgate_kernel_definitions OBJECT ${shared_sources})

find_library(OPGATE_OPENBLAS openblas REQUIRED)
find_path(OPGATE_OPENBLAS_INCLUDE openblas_config.h PATH_SUFFIXES openblas REQUIRED)
opgate_kernel_provider(cpu ${cpu_sources})
target_include_directories(opgate_kernels_cpu SYSTEM PRIVATE ${OPGATE_OPENBLAS_INCLUDE})
target_link_libraries(opgate_kernels_cpu PRIVATE ${OPGATE_OPENBLAS})

if(OPGATE_HAS_CUDA)
  set_source_files_properties(${cuda_sources} ${hopper_sources} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  opgate_kernel_provider(cuda ${cuda_host_sources} ${cuda_sources})
  target_link_libraries(opgate_kernels_cuda PRIVATE CUDA::cudart_static CUDA::cublas CUDA::cublasLt)
  # The process may hold another CUDA runtime, such as PyTorch's, which must not be mixed with this one.
  target_link_options(opgate_kernels_cuda PRIVATE LINKER:--exclude-libs,ALL)
  if(hopper_sources)
    opgate_kernel_library(opgate_kernels_hopper OBJECT ${hopper_sources})
    set_target_properties(opgate_kernels_hopper PROPERTIES CUDA_ARCHITECTURES 90a-real)
    target_link_libraries(opgate_kernels_cuda PRIVATE opgate_kernels_hopper)
  endif()
endif()

opgate_runtime_file(${PROJECT_SOURCE_DIR}/opgate.toml opgate.toml)
opgate_add_subdirectories(.)
