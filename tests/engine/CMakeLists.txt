efda_test(engine engine_test.cc freshness_test.cc numbers_test.cc streams_test.cc
          USES efda_model_checks)
efda_test(change change_test.cc history_test.cc labels_test.cc marginals_test.cc quality_test.cc
          USES efda_model_checks)
efda_test(gaussian redundancy_test.cc tempering_test.cc USES efda_model_checks)
efda_test(log log_test.cc USES efda_model_checks)
efda_test(raw raw_test.cc USES efda_model_checks)
efda_test(dispatch dispatch_test.cc USES efda_model_checks)
