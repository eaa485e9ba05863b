file(GLOB protos CONFIGURE_DEPENDS efda/v1/*.proto)

add_library(efda_proto STATIC ${protos})
protobuf_generate(TARGET efda_proto IMPORT_DIRS ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(efda_proto SYSTEM PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_BINARY_DIR}>)
target_link_libraries(efda_proto PUBLIC protobuf::libprotobuf)
target_compile_options(efda_proto PRIVATE -w)
efda_shareable(efda_proto ${CMAKE_CURRENT_BINARY_DIR}/efda)
