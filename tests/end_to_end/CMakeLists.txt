include(../support/pytest.cmake)

file(GLOB suites CONFIGURE_DEPENDS *_test.py)
foreach(suite IN LISTS suites)
  string(REGEX REPLACE ".*/(.*)_test\\.py" "end_to_end_\\1" name ${suite})
  efda_pytest(${name} ${suite})
endforeach()
