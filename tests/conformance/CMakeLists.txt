include(../support/pytest.cmake)

efda_pytest(conformance ${CMAKE_CURRENT_SOURCE_DIR})

# Once more for each lower level of kernels: glibc's loader is told that the processor lacks more.
if(TARGET efda_kernels_x86-64-v3)
  efda_pytest(conformance_avx2 ${CMAKE_CURRENT_SOURCE_DIR}
    GLIBC_TUNABLES=glibc.cpu.hwcaps=-AVX512F)
  efda_pytest(conformance_portable ${CMAKE_CURRENT_SOURCE_DIR}
    GLIBC_TUNABLES=glibc.cpu.hwcaps=-AVX2)
endif()
