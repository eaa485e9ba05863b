efda_library(engine engine.cc metrics.cc model.cc policy.cc reporter.cc schedule.cc USES efda_learn)
