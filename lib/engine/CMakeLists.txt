efda_library(engine engine.cc metrics.cc model.cc schedule.cc USES efda_learn)
