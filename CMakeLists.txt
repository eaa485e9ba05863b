cmake_minimum_required(VERSION 3.25)
project(efda VERSION 0.1.0 LANGUAGES CXX)

include(CMakeDependentOption)
option(EFDA_CLIENT "Build the C++ client, and not only the engine" ON)
cmake_dependent_option(EFDA_PROGRAMS "Build efdad and efda" ${PROJECT_IS_TOP_LEVEL} EFDA_CLIENT OFF)
cmake_dependent_option(EFDA_TESTS "Build the tests and benchmarks" ${PROJECT_IS_TOP_LEVEL} EFDA_PROGRAMS OFF)
option(EFDA_PORTABLE "Build only the kernels that run on any processor" OFF)
set(EFDA_MODULE_PYTHON "" CACHE FILEPATH "A Python with nanobind, to build efda.embedded() for")
set(EFDA_SANITIZE "" CACHE STRING "The value of -fsanitize, such as address,undefined")

include(cmake/settings.cmake)
include(cmake/dependencies.cmake)

add_subdirectory(lib)
add_library(efda::engine ALIAS efda_engine)

if(EFDA_CLIENT)
  add_subdirectory(proto)
  add_subdirectory(clients)
  add_library(efda::client ALIAS efda_client)
endif()

if(EFDA_PROGRAMS)
  add_subdirectory(daemon)
endif()

include(cmake/install.cmake)

if(EFDA_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
