efda_test(stats moments_test.cc USES efda_stats)
