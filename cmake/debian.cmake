# What `cpack` makes: the Debian packages efda and libefda-dev.

set(EFDA_MAINTAINER "The efda project" CACHE STRING "The packages' maintainer, as Name <address>")
set(debian ${PROJECT_SOURCE_DIR}/packaging/debian)

# Only a package puts a file in /etc: dpkg knows how to keep an edited one.
install(FILES packaging/efdad.toml DESTINATION /etc/efda COMPONENT configuration EXCLUDE_FROM_ALL)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "${EFDA_MAINTAINER}")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "online classifier that runs as a daemon")
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

set(CPACK_COMPONENTS_ALL runtime configuration development)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)

set(CPACK_COMPONENT_RUNTIME_GROUP programs)
set(CPACK_COMPONENT_CONFIGURATION_GROUP programs)
set(CPACK_DEBIAN_PROGRAMS_PACKAGE_NAME efda)
set(CPACK_DEBIAN_PROGRAMS_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PROGRAMS_PACKAGE_DEPENDS passwd)
set(CPACK_DEBIAN_PROGRAMS_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PROGRAMS_PACKAGE_CONTROL_EXTRA
  ${debian}/conffiles ${debian}/postinst ${debian}/postrm ${debian}/prerm ${debian}/triggers)
set(CPACK_DEBIAN_PROGRAMS_DESCRIPTION
  "efdad learns from a feed of events, and publishes a posterior for each.
This package holds it, its systemd unit, and the command efda.")

set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_NAME libefda-dev)
set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_SECTION libdevel)
string(JOIN ", " CPACK_DEBIAN_DEVELOPMENT_PACKAGE_DEPENDS "efda (= ${PROJECT_VERSION})"
  cppzmq-dev libabsl-dev libboost-dev libfmt-dev libprotobuf-dev libutf8proc-dev libxxhash-dev
  libzmq3-dev pkg-config)
set(CPACK_DEBIAN_DEVELOPMENT_DESCRIPTION
  "This package holds the C++ client and the embeddable engine, for CMake's
find_package(efda).")

include(CPack)
