opgate_test(measure opgate_measure)
