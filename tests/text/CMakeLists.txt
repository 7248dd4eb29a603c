opgate_test(text opgate_text)
