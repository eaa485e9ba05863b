efda_library(feature basis.cc batch.cc binding.cc counter.cc encoder.cc schema.cc tokenizer.cc
  words.cc
  USES efda_numeric efda_value absl::flat_hash_map absl::flat_hash_set PkgConfig::utf8proc
       PkgConfig::xxhash)
