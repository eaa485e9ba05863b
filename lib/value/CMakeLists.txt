efda_library(value number.cc sparse.cc spelling.cc time.cc type.cc USES efda_base absl::time)
target_link_libraries(efda_value PRIVATE $<BUILD_INTERFACE:FastFloat::fast_float>)
