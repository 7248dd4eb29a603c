opgate_library(repo PUBLIC opgate_suite opgate_support)
