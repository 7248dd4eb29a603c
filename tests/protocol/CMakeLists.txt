opgate_test(protocol opgate_protocol)
