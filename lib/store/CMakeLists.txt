efda_library(store blob_folder.cc database.cc store.cc
  USES efda_base PkgConfig::xxhash SQLite::SQLite3)
