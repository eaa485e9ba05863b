# scripts/lib/packages.sh names the Debian package of each.

macro(efda_find)
  find_package(${ARGN} REQUIRED)
endmacro()

include(${CMAKE_CURRENT_LIST_DIR}/engine-dependencies.cmake)
find_package(Eigen3 REQUIRED NO_MODULE)  # 3.4 or later. Eigen 5 refuses a request for 3.4.
find_package(FastFloat REQUIRED)
find_package(TBB 2021 REQUIRED)

if(EFDA_CLIENT)
  include(${CMAKE_CURRENT_LIST_DIR}/client-dependencies.cmake)
endif()

# The rest is for the programs alone.
if(NOT EFDA_PROGRAMS)
  return()
endif()

find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(simdjson REQUIRED)
find_package(spdlog REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(Threads REQUIRED)
find_package(tomlplusplus REQUIRED)
find_package(ZLIB REQUIRED)

pkg_check_modules(rdkafka REQUIRED IMPORTED_TARGET rdkafka>=2.0)

