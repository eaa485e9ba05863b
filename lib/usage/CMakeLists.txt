efda_library(usage help.cc manual.cc parsing.cc USES efda_base CLI11::CLI11)
