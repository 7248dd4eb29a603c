# Measuring past commits: a bisection, and filling the history's gaps.
opgate_library(bisect PUBLIC opgate_model opgate_repo opgate_sources opgate_support opgate_text
  PRIVATE opgate_history opgate_judge opgate_report)
