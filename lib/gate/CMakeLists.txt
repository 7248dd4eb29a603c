# The steps of `check` and `baseline update`, from a checkout to a verdict or a baseline.
opgate_library(gate PUBLIC opgate_audit opgate_measure
  PRIVATE opgate_baseline opgate_history opgate_judge opgate_model opgate_support opgate_text)
