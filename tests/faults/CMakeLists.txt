# The providers with planted faults: libfaults-cpu.so and, with CUDA, libfaults-cuda.so, which run.py runs,
# and libfaults-random.so, whose changes random_changes.py draws.

function(opgate_faults_provider folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp ${folder}/*.cu)
  add_library(faults-${folder} MODULE running_sum.cpp ${ARGN} ${sources})
  target_include_directories(faults-${folder} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(faults-${folder} PRIVATE opgate::sdk)
  # The faults are for the gate to find, and a sanitizer would get there first.
  target_compile_options(faults-${folder} PRIVATE -O3 $<$<COMPILE_LANGUAGE:CXX>:-fno-sanitize=all>)
  set_target_properties(faults-${folder} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
endfunction()

opgate_faults_provider(random)
opgate_faults_provider(cpu provider.cpp)
if(OPGATE_HAS_CUDA)
  opgate_faults_provider(cuda provider.cpp)
  target_link_libraries(faults-cuda PRIVATE CUDA::cudart_static CUDA::cublas)
  target_link_options(faults-cuda PRIVATE LINKER:--exclude-libs,ALL)
endif()
