cmake_minimum_required(VERSION 3.25)
project(efda VERSION 0.1.0 LANGUAGES CXX)

option(EFDA_TESTS "Build the tests and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(EFDA_PORTABLE "Build only the kernels that run on any processor" OFF)
set(EFDA_SANITIZE "" CACHE STRING "The value of -fsanitize, such as address,undefined")

include(cmake/settings.cmake)
include(cmake/dependencies.cmake)

add_subdirectory(proto)
add_subdirectory(lib)
add_subdirectory(daemon)
add_subdirectory(clients)

if(EFDA_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
