add_subdirectory(input)

file(GLOB sources CONFIGURE_DEPENDS commands/*.cc kafka/*.cc output/*.cc)
efda_library(cli ${sources} USES efda_client efda_input efda_kafka nlohmann_json::nlohmann_json)

add_executable(efda main.cc)
target_link_libraries(efda PRIVATE efda_cli CLI11::CLI11)
