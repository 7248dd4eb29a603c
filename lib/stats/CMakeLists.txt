opgate_library(stats PUBLIC opgate_model)
target_include_directories(opgate_stats SYSTEM PRIVATE ${OPGATE_BOOST_INCLUDE})
