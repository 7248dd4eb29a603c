opgate_test(publish opgate_publish)
