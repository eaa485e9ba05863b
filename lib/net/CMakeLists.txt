efda_library(net endpoint.cc keys.cc state_dir.cc USES efda_base PkgConfig::zmq)
