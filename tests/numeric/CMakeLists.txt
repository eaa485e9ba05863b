efda_test(numeric kernels_test.cc USES efda_numeric)

# The same, on the kernels that a processor without these instructions would load.
foreach(feature AVX512F AVX2)
  add_test(NAME numeric_without_${feature} COMMAND numeric_test)
  set_tests_properties(numeric_without_${feature} PROPERTIES
    ENVIRONMENT GLIBC_TUNABLES=glibc.cpu.hwcaps=-${feature})
endforeach()

if(TARGET efda_kernels_wide)
  add_test(NAME numeric_wide COMMAND numeric_test)
  set_tests_properties(numeric_wide PROPERTIES
    ENVIRONMENT LD_LIBRARY_PATH=$<TARGET_FILE_DIR:efda_kernels_wide>)
endif()
