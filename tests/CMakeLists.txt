find_package(GTest REQUIRED)

# efda_test(NAME SOURCE... USES LIBRARY...) makes the GoogleTest program NAME_test. Each links only
# its own layer, so a dependency that runs the wrong way fails the build.
function(efda_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" USES)
  add_executable(${name}_test ${arg_UNPARSED_ARGUMENTS})
  target_include_directories(${name}_test PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(${name}_test PRIVATE ${arg_USES} GTest::gmock GTest::gtest_main)
  target_compile_options(${name}_test PRIVATE -O1)  # Much quicker to compile.
  set_target_properties(${name}_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  add_test(NAME ${name} COMMAND ${name}_test)
endfunction()

add_subdirectory(testing)
add_subdirectory(base)
add_subdirectory(numeric)
add_subdirectory(stats)
add_subdirectory(feature)
add_subdirectory(engine)
add_subdirectory(wire)
add_subdirectory(store)
add_subdirectory(net)
add_subdirectory(daemon)
add_subdirectory(fuzz)
add_subdirectory(input)
add_subdirectory(bench)
add_subdirectory(conformance)
add_subdirectory(end_to_end)
