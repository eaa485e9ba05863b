file(GLOB sources CONFIGURE_DEPENDS commands/*.cc kafka/*.cc output/*.cc)
efda_library(cli ${sources}
  USES efda_charts efda_client efda_input efda_kafka efda_usage nlohmann_json::nlohmann_json PkgConfig::utf8proc)

efda_program(efda main.cc USES efda_cli)
efda_install_output(efda "completion;bash" ${CMAKE_INSTALL_DATADIR}/bash-completion/completions/efda)

# Debian's zsh looks in the first folder under /usr, and in the second under /usr/local.
efda_install_output(efda "completion;zsh" ${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions/_efda)
efda_install_output(efda "completion;zsh" ${CMAKE_INSTALL_DATADIR}/zsh/site-functions/_efda)
