efda_test(family laws_test.cc USES efda_family)
