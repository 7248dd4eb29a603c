if(OPGATE_HAS_CUDA)
  add_library(timing_modes MODULE provider.cu)
  target_link_libraries(timing_modes PRIVATE opgate::sdk CUDA::cudart_static)
endif()
