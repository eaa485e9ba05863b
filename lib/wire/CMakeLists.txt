efda_library(wire events.cc model_file.cc models.cc parse.cc posteriors.cc
  USES efda_engine efda_proto PkgConfig::xxhash)
