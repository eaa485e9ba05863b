# The package efda_native, in the build's folder `native`.
set(Python_EXECUTABLE ${EFDA_MODULE_PYTHON})
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_DIR OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(efda_module NOMINSIZE NOSTRIP NB_SUPPRESS_WARNINGS embedded.cc module.cc)
target_link_libraries(efda_module PRIVATE efda_daemon_core)
target_link_options(efda_module PRIVATE -Wl,--exclude-libs,ALL)
set_target_properties(nanobind-static PROPERTIES UNITY_BUILD OFF COMPILE_FLAGS -w)

set(package ${PROJECT_BINARY_DIR}/native/efda_native)
set_target_properties(efda_module PROPERTIES
  OUTPUT_NAME engine
  LIBRARY_OUTPUT_DIRECTORY ${package}
  INSTALL_RPATH $ORIGIN/lib)
configure_file(${PROJECT_SOURCE_DIR}/packaging/wheel/efda_native/__init__.py ${package}/__init__.py COPYONLY)
install(TARGETS efda_module LIBRARY DESTINATION . COMPONENT python EXCLUDE_FROM_ALL)
