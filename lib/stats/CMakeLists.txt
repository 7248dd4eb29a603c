opgate_library(stats PUBLIC opgate_model PRIVATE opgate_support)
target_include_directories(opgate_stats SYSTEM PRIVATE ${OPGATE_BOOST_INCLUDE})
target_compile_options(opgate_stats PRIVATE $<$<CONFIG:Release>:-O2>)
