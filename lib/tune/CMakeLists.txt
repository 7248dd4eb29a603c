opgate_library(tune PUBLIC opgate_measure)
