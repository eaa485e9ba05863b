efda_daemon_library(http efda_daemon_core efda_net OpenSSL::SSL)
set_source_files_properties(server.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

set(openapi ${PROJECT_SOURCE_DIR}/proto/openapi.json)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${openapi})
file(READ ${openapi} text)
file(CONFIGURE OUTPUT openapi.inc CONTENT "R\"json(@text@)json\"\n" @ONLY)
target_include_directories(efda_daemon_http PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
