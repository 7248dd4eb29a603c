opgate_test(merge opgate_merge opgate_suite rapidcheck)
