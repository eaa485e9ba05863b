efda_library(stats algebra.cc gaps.cc moments.cc pairs.cc shrinkage.cc sketch.cc USES efda_numeric)
