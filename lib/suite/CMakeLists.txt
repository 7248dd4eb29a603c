opgate_library(suite PUBLIC opgate_model)
