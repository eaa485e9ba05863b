efda_test(daemon clock_test.cc offsets_test.cc storage_test.cc
  USES efda_daemon_core efda_faulty_disk efda_model_checks)
efda_test(concurrency concurrency_test.cc USES efda_daemon_core efda_model_checks)
