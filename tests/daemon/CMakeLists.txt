efda_test(daemon journal_test.cc lanes_test.cc ledger_test.cc
  USES efda_daemon efda_faulty_disk efda_model_checks)
