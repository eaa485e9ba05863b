efda_test(store store_test.cc USES efda_faulty_disk efda_store)
