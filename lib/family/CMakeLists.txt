file(GLOB sources CONFIGURE_DEPENDS *.cc)
efda_library(family ${sources} USES efda_stats)
