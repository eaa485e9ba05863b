# What the client's users need, beyond the engine's. The installed package reads this file as well.

# Only Protobuf's own package names the parts of Abseil that it needs. Debian 12 lacks it.
find_package(Protobuf CONFIG QUIET)
if(NOT Protobuf_FOUND)
  efda_find(Protobuf)
endif()

pkg_check_modules(zmq REQUIRED IMPORTED_TARGET libzmq)
