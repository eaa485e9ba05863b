efda_library(wire events.cc inspection.cc model_file.cc models.cc parse.cc posteriors.cc quality.cc stored.cc
  USES efda_engine efda_proto PkgConfig::xxhash)
