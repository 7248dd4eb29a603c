opgate_library(formats PUBLIC opgate_model PRIVATE opgate_stats)
