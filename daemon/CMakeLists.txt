file(GLOB sources CONFIGURE_DEPENDS http/*.cc kafka/*.cc service/*.cc sockets/*.cc threads/*.cc)

efda_library(daemon config.cc daemon.cc ${sources}
  USES efda_charts efda_kafka efda_net efda_store efda_wire
       spdlog::spdlog Threads::Threads tomlplusplus::tomlplusplus)

efda_program(efdad hang_ups.cc main.cc USES efda_daemon)
