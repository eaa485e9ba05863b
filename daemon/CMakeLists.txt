# efda_daemon_library(NAME LIBRARY...) makes efda_daemon_NAME of a folder's sources.
function(efda_daemon_library name)
  file(GLOB sources CONFIGURE_DEPENDS *.cc)
  add_library(efda_daemon_${name} STATIC ${sources})
  target_include_directories(efda_daemon_${name} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(efda_daemon_${name} PUBLIC ${ARGN})
endfunction()

# Each layer uses only those before it, and no transport uses another.
add_subdirectory(storage)
add_subdirectory(core)
add_subdirectory(transport/http)
add_subdirectory(transport/kafka)
add_subdirectory(transport/zmq)
if(EFDA_MODULE_PYTHON)
  add_subdirectory(transport/python)
endif()

efda_program(efdad config.cc daemon.cc machine.cc main.cc
  USES efda_daemon_http efda_daemon_kafka efda_daemon_zmq TBB::tbb tomlplusplus::tomlplusplus)
