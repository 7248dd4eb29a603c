opgate_test(support opgate_support)
