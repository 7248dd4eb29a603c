opgate_library(merge PUBLIC opgate_model PRIVATE opgate_judge opgate_suite)
