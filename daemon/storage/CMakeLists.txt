efda_daemon_library(storage efda_store efda_wire spdlog::spdlog Threads::Threads)
