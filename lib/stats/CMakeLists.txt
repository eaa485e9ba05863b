efda_library(stats moments.cc shrinkage.cc sketch.cc USES efda_numeric)
