efda_library(output json_text.cc posterior_json.cc posterior_rows.cc
  USES efda_wire nlohmann_json::nlohmann_json)
