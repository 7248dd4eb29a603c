opgate_library(report PUBLIC opgate_model PRIVATE opgate_judge)
