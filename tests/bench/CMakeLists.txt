add_executable(efda_load load/daemon.cc load/echo.cc load/embedded.cc load/http.cc load/main.cc
  load/outlets.cc load/source.cc load/timing.cc load/topic.cc load/wabbit.cc)
target_include_directories(efda_load PRIVATE ..)
target_link_libraries(efda_load PRIVATE efda_client efda_kafka nlohmann_json::nlohmann_json)
set_target_properties(efda_load PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

add_executable(efda_products EXCLUDE_FROM_ALL products.cc)
target_link_libraries(efda_products PRIVATE efda_numeric TBB::tbb ${CMAKE_DL_LIBS})
set_target_properties(efda_products PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
