# What the engine's users need too. The installed package reads this file as well.

efda_find(absl)
efda_find(Boost 1.74)
efda_find(fmt)

efda_find(PkgConfig)
pkg_check_modules(utf8proc REQUIRED IMPORTED_TARGET libutf8proc)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
