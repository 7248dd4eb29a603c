opgate_library(measure PUBLIC opgate_suite opgate_judge PRIVATE opgate_protocol opgate_stats)
if(OPGATE_HAS_CUDA)
  target_compile_definitions(opgate_measure PRIVATE OPGATE_HAS_CUDA)
endif()
