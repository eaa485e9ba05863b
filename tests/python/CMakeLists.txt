include(../support/pytest.cmake)

# scripts/test makes this environment, with the package in it.
set(EFDA_PYTHON ${PROJECT_SOURCE_DIR}/build/venv/bin/python)
efda_pytest(python ${CMAKE_CURRENT_SOURCE_DIR})
