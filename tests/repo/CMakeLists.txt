opgate_test(repo opgate_repo)
