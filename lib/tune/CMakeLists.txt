opgate_library(tune PUBLIC opgate_measure PRIVATE opgate_report)
