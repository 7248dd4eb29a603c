if(OPGATE_HAS_CUDA)
  add_library(planted_slowdown MODULE planted_slowdown.cu)
  target_link_libraries(planted_slowdown PRIVATE opgate::sdk CUDA::cudart_static)
endif()
