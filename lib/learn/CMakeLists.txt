file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
efda_library(learn ${sources} USES efda_family efda_feature efda_stats)
