opgate_library(report PUBLIC opgate_judge)
