opgate_library(text PUBLIC opgate_model opgate_support PRIVATE ${OPGATE_UTF8PROC})
