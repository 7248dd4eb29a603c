opgate_test(suite opgate_suite)
