opgate_library(baseline PUBLIC opgate_model opgate_repo opgate_suite
  PRIVATE opgate_judge opgate_stats opgate_support opgate_text)
