efda_test(auto drift_test.cc inputs_test.cc memory_test.cc model_test.cc order_test.cc parts_test.cc
          streams.cc temporal_test.cc tokens_test.cc USES efda_model_checks)
