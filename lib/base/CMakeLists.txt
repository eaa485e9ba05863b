efda_library(base file.cc options.cc text.cc USES absl::cleanup absl::strings Boost::headers fmt::fmt)
