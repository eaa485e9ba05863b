efda_library(feature basis.cc batch.cc binding.cc counter.cc encoder.cc schema.cc
  USES efda_numeric absl::flat_hash_map absl::flat_hash_set)
