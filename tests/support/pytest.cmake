# The protocol's Python modules, and efda_pytest(), which makes a pytest run a test of ctest's.
include_guard(GLOBAL)

set(EFDA_PYTHON /usr/bin/python3 CACHE FILEPATH "A Python with pytest, pyzmq and scikit-learn")

file(GLOB protos RELATIVE ${PROJECT_SOURCE_DIR}/proto CONFIGURE_DEPENDS
  ${PROJECT_SOURCE_DIR}/proto/efda/v1/*.proto)
list(TRANSFORM protos PREPEND ${PROJECT_SOURCE_DIR}/proto/ OUTPUT_VARIABLE sources)
list(TRANSFORM protos REPLACE "(.*)\\.proto" ${PROJECT_BINARY_DIR}/python/\\1_pb2.py
  OUTPUT_VARIABLE modules)

add_custom_command(OUTPUT ${modules} DEPENDS ${sources}
  COMMAND protobuf::protoc -I ${PROJECT_SOURCE_DIR}/proto
          --python_out=${PROJECT_BINARY_DIR}/python ${sources})
add_custom_target(efda_python_proto ALL DEPENDS ${modules})

# efda_pytest(NAME PATH [VARIABLE=VALUE...])
function(efda_pytest name path)
  add_test(NAME ${name} COMMAND ${EFDA_PYTHON} -B -m pytest ${path}
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_property(TEST ${name} PROPERTY ENVIRONMENT
    EFDA_BIN_DIR=${PROJECT_BINARY_DIR}/bin EFDA_PROTO_DIR=${PROJECT_BINARY_DIR}/python
    OPENBLAS_NUM_THREADS=1 ${ARGN})
endfunction()
