opgate_test(judge opgate_judge opgate_stats rapidcheck)
