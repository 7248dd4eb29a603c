opgate_library(protocol PUBLIC opgate_model)
