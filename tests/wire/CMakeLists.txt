efda_test(wire wire_test.cc USES efda_model_checks efda_wire)
