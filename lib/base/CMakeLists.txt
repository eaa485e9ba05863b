efda_library(base text.cc USES Boost::headers fmt::fmt)
