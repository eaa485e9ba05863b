file(GLOB protos CONFIGURE_DEPENDS efda/v1/*.proto)

add_library(efda_proto STATIC ${protos})
protobuf_generate(TARGET efda_proto IMPORT_DIRS ${CMAKE_CURRENT_SOURCE_DIR} OUT_VAR generated)
add_custom_target(efda_proto_sources DEPENDS ${generated})  # All that clang-tidy needs.
target_include_directories(efda_proto SYSTEM PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_BINARY_DIR}>)
target_link_libraries(efda_proto PUBLIC protobuf::libprotobuf)
target_compile_options(efda_proto PRIVATE -w)
set_target_properties(efda_proto PROPERTIES UNITY_BUILD OFF)
efda_shareable(efda_proto ${CMAKE_CURRENT_BINARY_DIR}/efda)
