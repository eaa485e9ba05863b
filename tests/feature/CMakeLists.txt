efda_test(feature batch_test.cc tokenizer_test.cc USES efda_samples)
