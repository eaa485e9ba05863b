efda_library(value name.cc number.cc prose.cc sparse.cc spelling.cc time.cc type.cc
  USES efda_base absl::flat_hash_map absl::flat_hash_set absl::strings absl::time PkgConfig::utf8proc)
target_link_libraries(efda_value PRIVATE $<BUILD_INTERFACE:FastFloat::fast_float>)
