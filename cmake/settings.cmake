# How every target is compiled, and where it lands.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)

add_compile_definitions(EFDA_VERSION="${PROJECT_VERSION}")

# Designated initialisers leave fields out on purpose.
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers -fno-math-errno)

# GCC 12 gives this warning wrongly for them, and for its own vector intrinsics.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)

if(EFDA_SANITIZE)
  add_compile_options(-fsanitize=${EFDA_SANITIZE} -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=${EFDA_SANITIZE})
endif()

# efda_library(NAME SOURCE... [USES LIBRARY...]) makes the static library efda_NAME. Its headers are
# included by way of its folder's name, as in "stats/moments.h".
function(efda_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" USES)
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR PARENT_PATH parent)
  add_library(efda_${name} STATIC ${arg_UNPARSED_ARGUMENTS})
  target_include_directories(efda_${name} PUBLIC ${parent})
  target_link_libraries(efda_${name} PUBLIC ${arg_USES})
endfunction()
