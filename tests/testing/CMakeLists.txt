efda_library(samples raw_events.cc samples.cc USES efda_feature)
efda_library(model_checks model_checks.cc USES efda_engine efda_samples GTest::gmock)
efda_library(faulty_disk faulty_disk.cc USES efda_base SQLite::SQLite3)
set_target_properties(efda_faulty_disk PROPERTIES UNITY_BUILD OFF)
