efda_library(base file.cc options.cc spelling.cc text.cc
  USES absl::cleanup absl::strings Boost::headers fmt::fmt)
