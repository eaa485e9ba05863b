include(../support/pytest.cmake)

# Never built: it puts the consumer's sources where clang-tidy finds how to compile them.
add_library(consumer_sources OBJECT EXCLUDE_FROM_ALL consumer/embedded.cc consumer/remote.cc)
target_link_libraries(consumer_sources PRIVATE efda::client)

# Sanitized libraries would link only with the sanitizers' flags.
if(NOT EFDA_SANITIZE)
  efda_pytest(package ${CMAKE_CURRENT_SOURCE_DIR}/package_test.py)

  # After scripts/package.
  efda_pytest(wheel ${CMAKE_CURRENT_SOURCE_DIR}/wheel_test.py)
  set_property(TEST wheel PROPERTY LABELS wheel)
endif()
