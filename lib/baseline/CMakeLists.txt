opgate_library(baseline PUBLIC opgate_model opgate_repo opgate_suite opgate_text
  PRIVATE opgate_judge opgate_stats opgate_support)
