efda_library(input
  batch_builder.cc byte_stream.cc csv_format.cc csv_header.cc csv_splitter.cc
  event_reader.cc file_columns.cc json_format.cc json_keys.cc json_layout.cc line_buffer.cc
  record_stream.cc survey.cc
  USES efda_feature efda_value absl::flat_hash_map absl::flat_hash_set absl::strings
       FastFloat::fast_float PkgConfig::xxhash simdjson::simdjson Threads::Threads ZLIB::ZLIB)
