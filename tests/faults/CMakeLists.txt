# The providers with planted faults: libfaults-cpu.so and, with CUDA, libfaults-cuda.so. run.py runs them.

function(opgate_faults_provider device)
  file(GLOB sources CONFIGURE_DEPENDS ${device}/*.cpp ${device}/*.cu)
  add_library(faults-${device} MODULE provider.cpp ${sources})
  target_include_directories(faults-${device} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(faults-${device} PRIVATE opgate::sdk)
  # The faults are for the gate to find, and a sanitizer would get there first.
  target_compile_options(faults-${device} PRIVATE -O3 $<$<COMPILE_LANGUAGE:CXX>:-fno-sanitize=all>)
  set_target_properties(faults-${device} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
endfunction()

opgate_faults_provider(cpu)
if(OPGATE_HAS_CUDA)
  opgate_faults_provider(cuda)
  target_link_libraries(faults-cuda PRIVATE CUDA::cudart_static CUDA::cublas)
  target_link_options(faults-cuda PRIVATE LINKER:--exclude-libs,ALL)
endif()
