opgate_test(report opgate_report)
