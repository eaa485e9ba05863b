efda_test(value number_test.cc time_test.cc type_test.cc USES efda_value)
