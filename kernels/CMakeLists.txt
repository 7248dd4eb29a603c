# The built-in provider: one library for each kind of device. A file's name says where it goes:
#   cpu*.cpp                the CPU library
#   cuda*.cpp, *.cu         the CUDA library
#   any other .cpp          both
# The files of all folders compile together, so each folder keeps to a namespace of its own.

file(GLOB shared_sources CONFIGURE_DEPENDS */*.cpp)
file(GLOB cpu_sources CONFIGURE_DEPENDS */cpu*.cpp)
file(GLOB cuda_host_sources CONFIGURE_DEPENDS */cuda*.cpp)
file(GLOB cuda_sources CONFIGURE_DEPENDS */*.cu)
file(GLOB cub_sources CONFIGURE_DEPENDS */cub.cu)
file(GLOB attention_sources CONFIGURE_DEPENDS attention/*.cu)
file(GLOB fp8_sources CONFIGURE_DEPENDS quantize/fused.cu)
list(REMOVE_ITEM shared_sources ${cpu_sources} ${cuda_host_sources})
list(REMOVE_ITEM cuda_sources ${cub_sources} ${attention_sources} ${fp8_sources})

# Kernels and references are optimised in every build type: unoptimised, they are too slow to test with.
function(opgate_kernel_library target type)
  add_library(${target} ${type} ${ARGN})
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(${target} PRIVATE opgate::sdk)
  target_compile_options(${target} PRIVATE $<IF:$<BOOL:${OPGATE_SANITIZE}>,-O1,-O3>)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
endfunction()

# Each library lists its sources' digests, by which opgate sees that it is out of date.
file(GLOB_RECURSE listed_sources CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
  *.cpp *.cu *.cuh *.h *.hpp CMakeLists.txt ${PROJECT_SOURCE_DIR}/lib/sdk/include/*.h*)
list(APPEND listed_sources cmake/Cuda.cmake cmake/Toolchain.cmake)
list(JOIN listed_sources "\n" source_lines)
list(TRANSFORM listed_sources PREPEND ${PROJECT_SOURCE_DIR}/)
set(source_list ${CMAKE_CURRENT_BINARY_DIR}/kernel_sources)
set(listing_script ${PROJECT_SOURCE_DIR}/cmake/KernelSources.cmake)
file(CONFIGURE OUTPUT ${source_list}.txt CONTENT "${source_lines}\n")
add_custom_command(OUTPUT ${source_list}.cpp
  COMMAND ${CMAKE_COMMAND} -DLIST=${source_list}.txt -DOUTPUT=${source_list}.cpp -P ${listing_script}
  DEPENDS ${listed_sources} ${source_list}.txt ${listing_script}
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} VERBATIM)
add_library(opgate_kernel_sources OBJECT ${source_list}.cpp)

function(opgate_kernel_provider device)
  opgate_kernel_library(opgate_kernels_${device} MODULE ${ARGN})
  target_link_libraries(opgate_kernels_${device} PRIVATE opgate_kernel_definitions opgate_kernel_sources)
  set_target_properties(opgate_kernels_${device} PROPERTIES OUTPUT_NAME opgate-kernels-${device})
  opgate_runtime_target(opgate_kernels_${device})
  add_dependencies(opgate_kernels opgate_kernels_${device})
endfunction()

add_custom_target(opgate_kernels)
opgate_kernel_library(opgate_kernel_definitions OBJECT ${shared_sources})

opgate_kernel_provider(cpu ${cpu_sources})
target_include_directories(opgate_kernels_cpu SYSTEM PRIVATE ${OPGATE_OPENBLAS_INCLUDE})
target_link_libraries(opgate_kernels_cpu PRIVATE ${OPGATE_OPENBLAS})

# Compiles .cu files as one unit, which CMake does by itself only from 3.31 on: nvcc spends seconds on headers.
function(opgate_cuda_unit name)
  list(TRANSFORM ARGN REPLACE "^${CMAKE_CURRENT_SOURCE_DIR}/(.+)$" "#include \"\\1\"\n" OUTPUT_VARIABLE lines)
  list(JOIN lines "" text)
  file(CONFIGURE OUTPUT ${name}.cu CONTENT "${text}")
  set(unit ${CMAKE_CURRENT_BINARY_DIR}/${name}.cu)
  set_source_files_properties(${unit} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  opgate_kernel_library(opgate_kernels_${name} OBJECT ${unit})
  target_link_libraries(opgate_kernels_cuda PRIVATE opgate_kernels_${name})
endfunction()

if(OPGATE_HAS_CUDA)
  opgate_kernel_provider(cuda ${cuda_host_sources})
  target_link_libraries(opgate_kernels_cuda PRIVATE CUDA::cudart_static opgate_nvidia ${CMAKE_DL_LIBS})
  # cuBLAS is loaded at run time, and the toolkit's own comes before any other that the system has.
  target_include_directories(opgate_kernels_cuda SYSTEM PRIVATE ${OPGATE_CUBLAS_INCLUDE})
  set_property(TARGET opgate_kernels_cuda APPEND PROPERTY INSTALL_RPATH ${CUDAToolkit_LIBRARY_DIR})
  if(NOT OPGATE_SANITIZE)
    target_link_options(opgate_kernels_cuda PRIVATE LINKER:--no-undefined)
  endif()
  # The process may hold another CUDA runtime, such as PyTorch's, which must not be mixed with this one.
  target_link_options(opgate_kernels_cuda PRIVATE LINKER:--exclude-libs,ALL)
  opgate_cuda_unit(cub ${cub_sources})
  opgate_cuda_unit(attention ${attention_sources})
  opgate_cuda_unit(fp8 ${fp8_sources})
  opgate_cuda_unit(others ${cuda_sources})
  # Unlike CUB and fp8, these use nothing that Ampere lacks, so its PTX serves the later cards too and is made once.
  if(OPGATE_MACHINE_CODE)
    foreach(target opgate_kernels_attention opgate_kernels_others)
      set_target_properties(${target} PROPERTIES CUDA_ARCHITECTURES 80-virtual)
      foreach(card IN LISTS OPGATE_MACHINE_CODE)
        set(ptx 80)
        if(card LESS ptx)
          set(ptx ${card})
        endif()
        target_compile_options(${target} PRIVATE --generate-code=arch=compute_${ptx},code=sm_${card})
      endforeach()
    endforeach()
  endif()
endif()

opgate_runtime_file(${PROJECT_SOURCE_DIR}/opgate.toml opgate.toml)
opgate_add_subdirectories(.)
