opgate_test(stats opgate_stats)
