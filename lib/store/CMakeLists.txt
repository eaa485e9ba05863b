efda_library(store database.cc store.cc USES efda_base PkgConfig::xxhash SQLite::SQLite3)
