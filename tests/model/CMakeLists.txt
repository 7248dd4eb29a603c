opgate_test(model opgate_model)
