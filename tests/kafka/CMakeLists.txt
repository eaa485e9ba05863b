efda_test(sharing pieces_test.cc share_test.cc USES efda_kafka efda_model_checks)
efda_test(writer writer_test.cc USES efda_kafka)
efda_test(membership membership_test.cc USES efda_kafka)

# One run, so that all share a broker.
include(../support/pytest.cmake)
efda_pytest(kafka ${CMAKE_CURRENT_SOURCE_DIR})
set_property(TEST kafka PROPERTY LABELS kafka)
