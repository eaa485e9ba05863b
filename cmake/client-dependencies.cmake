# What the client's users need, beyond the engine's. The installed package reads this file as well.

efda_find(Protobuf)
pkg_check_modules(zmq REQUIRED IMPORTED_TARGET libzmq)
