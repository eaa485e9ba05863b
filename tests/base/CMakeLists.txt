efda_test(base base_test.cc USES efda_base)
