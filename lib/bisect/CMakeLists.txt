# Measuring past commits: a bisection, and filling the history's gaps.
opgate_library(bisect PUBLIC opgate_measure PRIVATE opgate_history opgate_report)
