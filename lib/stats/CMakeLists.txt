efda_library(stats moments.cc shrinkage.cc USES efda_numeric)
