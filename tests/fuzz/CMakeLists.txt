# NAME_seeds runs a target on its seeds, in every build. NAME_fuzzer needs the fuzz preset.
add_custom_target(fuzzers)

foreach(name model_file wire)
  add_library(${name}_target OBJECT ${name}.cc)
  target_link_libraries(${name}_target PUBLIC efda_daemon_core efda_samples)

  add_executable(${name}_seeds seeds.cc)
  target_link_libraries(${name}_seeds PRIVATE ${name}_target)
  set_target_properties(${name}_seeds PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  add_test(NAME ${name}_seeds COMMAND ${name}_seeds)

  if(EFDA_SANITIZE MATCHES fuzzer)
    add_executable(${name}_fuzzer)
    target_link_libraries(${name}_fuzzer PRIVATE ${name}_target)
    target_link_options(${name}_fuzzer PRIVATE -fsanitize=fuzzer)
    set_target_properties(${name}_fuzzer PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
    add_dependencies(fuzzers ${name}_fuzzer ${name}_seeds)
  endif()
endforeach()
