efda_library(feature batch.cc USES efda_base)
