add_executable(efda_load fill.cc labels.cc load.cc ours.cc wabbit.cc workload.cc)
target_include_directories(efda_load PRIVATE ..)
target_link_libraries(efda_load PRIVATE efda_client efda_kafka CLI11::CLI11 nlohmann_json::nlohmann_json)
set_target_properties(efda_load PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
