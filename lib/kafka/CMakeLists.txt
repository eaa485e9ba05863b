file(GLOB sources CONFIGURE_DEPENDS *.cc)
efda_library(kafka ${sources} USES efda_feature PkgConfig::rdkafka PkgConfig::xxhash)
