opgate_library(measure PUBLIC opgate_judge opgate_model opgate_protocol opgate_suite opgate_support
  PRIVATE opgate_stats)
if(OPGATE_HAS_CUDA)
  target_compile_definitions(opgate_measure PRIVATE OPGATE_HAS_CUDA)
endif()
