file(GLOB sources CONFIGURE_DEPENDS kafka/*.cc service/*.cc sockets/*.cc)

efda_library(daemon config.cc daemon.cc ${sources}
  USES efda_kafka efda_net efda_store efda_wire spdlog::spdlog Threads::Threads tomlplusplus::tomlplusplus)

add_executable(efdad hang_ups.cc main.cc)
target_link_libraries(efdad PRIVATE efda_daemon CLI11::CLI11)
