# find_package(efda [COMPONENTS engine client]) gives the targets efda::engine and efda::client.
# With only the component engine, it needs neither ZeroMQ nor protobuf.

include(CMakeFindDependencyMacro)
macro(efda_find)
  find_dependency(${ARGN})
endmacro()

if(NOT efda_FIND_COMPONENTS)
  set(efda_FIND_COMPONENTS client)
endif()

foreach(efda_part engine ${efda_FIND_COMPONENTS})
  if(EXISTS ${CMAKE_CURRENT_LIST_DIR}/${efda_part}-targets.cmake)
    include(${CMAKE_CURRENT_LIST_DIR}/${efda_part}-dependencies.cmake)
  elseif(efda_FIND_REQUIRED_${efda_part})
    set(efda_FOUND FALSE)
    set(efda_NOT_FOUND_MESSAGE "This efda has no component ${efda_part}.")
  else()
    continue()
  endif()

  if(DEFINED efda_FOUND AND NOT efda_FOUND)
    return()
  endif()
  include(${CMAKE_CURRENT_LIST_DIR}/${efda_part}-targets.cmake)
  set(efda_${efda_part}_FOUND TRUE)
endforeach()
