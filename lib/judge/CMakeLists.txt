opgate_library(judge PUBLIC opgate_model PRIVATE opgate_stats)
