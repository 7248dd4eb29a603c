opgate_library(model PUBLIC opgate_support)
