# Somebody else's project. It takes efda from a git repository if EFDA_URL is set, and otherwise from
# an installation.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)

if(EFDA_URL)
  include(FetchContent)
  FetchContent_Declare(efda GIT_REPOSITORY ${EFDA_URL} GIT_TAG ${EFDA_COMMIT})
  FetchContent_MakeAvailable(efda)
else()
  find_package(efda 0.1 REQUIRED COMPONENTS ${EFDA_COMPONENTS})
endif()

add_executable(embedded embedded.cc)
target_link_libraries(embedded PRIVATE efda::engine)

if(TARGET efda::client)
  add_executable(remote remote.cc)
  target_link_libraries(remote PRIVATE efda::client)
endif()
