# Measuring past commits: a bisection, and filling the history's gaps.
opgate_library(bisect PUBLIC opgate_measure opgate_model opgate_support
  PRIVATE opgate_history opgate_judge opgate_report opgate_text)
