include(../support/pytest.cmake)

set(here ${CMAKE_CURRENT_SOURCE_DIR})
efda_pytest(conformance "${here};--ignore=${here}/r")

efda_pytest(conformance_r ${here}/r)
set_property(TEST conformance_r PROPERTY LABELS r)

# A part of it once more for each lower level of kernels: glibc's loader is told that the processor
# lacks more.
if(TARGET efda_kernels_x86-64-v3)
  set(suites kernels_test.py lda_test.py efda_test.py quadratic_test.py glm_test.py)
  list(TRANSFORM suites PREPEND ${here}/)
  efda_pytest(conformance_avx2 "${suites}" GLIBC_TUNABLES=glibc.cpu.hwcaps=-AVX512F)
  efda_pytest(conformance_portable "${suites}" GLIBC_TUNABLES=glibc.cpu.hwcaps=-AVX2)
  efda_pytest(conformance_wide "${suites}" LD_LIBRARY_PATH=$<TARGET_FILE_DIR:efda_kernels_wide>)
endif()
