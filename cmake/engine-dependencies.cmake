# What the engine's users need too. The installed package reads this file as well.

efda_find(absl)
efda_find(Boost 1.74)
efda_find(fmt)
