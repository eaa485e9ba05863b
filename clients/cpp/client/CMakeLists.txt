efda_library(client channel.cc control.cc control_pool.cc publisher.cc subscriber.cc target.cc
  trainer.cc USES efda_net efda_wire)
