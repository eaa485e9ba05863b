file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
efda_library(engine ${sources} USES efda_learn)
