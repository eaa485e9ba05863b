efda_library(input
  batch_builder.cc byte_stream.cc csv_format.cc csv_header.cc csv_splitter.cc
  event_reader.cc file_columns.cc json_format.cc json_keys.cc json_layout.cc line_buffer.cc
  message_reader.cc record_stream.cc survey.cc
  USES efda_feature efda_value absl::flat_hash_map absl::flat_hash_set absl::strings
       FastFloat::fast_float PkgConfig::xxhash simdjson::simdjson Threads::Threads ZLIB::ZLIB)
set_source_files_properties(message_reader.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
