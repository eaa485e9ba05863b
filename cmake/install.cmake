# What `cmake --install` copies: the component runtime, for running the programs, and the component
# development, for building against the libraries. efda_program() has the programs' own rules.

# The kernels keep their glibc-hwcaps folders. A project that embeds efda installs these alone.
install(TARGETS efda_kernels EXPORT engine
  LIBRARY COMPONENT runtime NAMELINK_SKIP)
get_property(tuned_kernels TARGET efda_kernels PROPERTY MANUALLY_ADDED_DEPENDENCIES)
foreach(target IN LISTS tuned_kernels)
  get_target_property(folder ${target} LIBRARY_OUTPUT_DIRECTORY)
  cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
  install(TARGETS ${target}
    LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/${folder} COMPONENT runtime NAMELINK_SKIP)
endforeach()

if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()

set(headers ${CMAKE_INSTALL_INCLUDEDIR}/efda)
set(package ${CMAKE_INSTALL_LIBDIR}/cmake/efda)
set_target_properties(efda_kernels PROPERTIES EXPORT_NAME kernels)

# Installs a library of ours and all of ours that it uses, unless an earlier part has them.
function(efda_export part target)
  get_target_property(is_exported ${target} EXPORT_NAME)
  if(is_exported)
    return()
  endif()

  string(REGEX REPLACE "^efda_" "" name ${target})
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
  install(TARGETS ${target} EXPORT ${part}
    ARCHIVE COMPONENT development INCLUDES DESTINATION ${headers})

  get_target_property(folder ${target} EFDA_HEADERS)
  install(DIRECTORY ${folder} DESTINATION ${headers} COMPONENT development
    FILES_MATCHING PATTERN *.h PATTERN kernels EXCLUDE)

  get_target_property(used ${target} LINK_LIBRARIES)
  list(FILTER used INCLUDE REGEX "^efda_")
  foreach(library IN LISTS used)
    efda_export(${part} ${library})
  endforeach()
endfunction()

foreach(part engine client)
  if(TARGET efda_${part})
    efda_export(${part} efda_${part})
    install(EXPORT ${part} NAMESPACE efda:: FILE ${part}-targets.cmake
      DESTINATION ${package} COMPONENT development)
    install(FILES cmake/${part}-dependencies.cmake DESTINATION ${package} COMPONENT development)
  endif()
endforeach()

include(CMakePackageConfigHelpers)
write_basic_package_version_file(efda-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/efda-config.cmake ${PROJECT_BINARY_DIR}/efda-config-version.cmake
  DESTINATION ${package} COMPONENT development)

if(NOT EFDA_PROGRAMS)
  return()
endif()

install(DIRECTORY proto DESTINATION ${CMAKE_INSTALL_DATADIR}/efda COMPONENT runtime
  FILES_MATCHING PATTERN *.proto PATTERN openapi.json PATTERN README.md)
install(DIRECTORY docs/ TYPE DOC COMPONENT runtime)
install(FILES CHANGELOG.md packaging/efdad.toml TYPE DOC COMPONENT runtime)
install(FILES packaging/efdad.service DESTINATION lib/systemd/system COMPONENT runtime)

include(cmake/debian.cmake)
