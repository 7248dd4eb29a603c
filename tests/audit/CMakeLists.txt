opgate_test(audit opgate_audit rapidcheck)
