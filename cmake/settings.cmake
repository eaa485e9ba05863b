# How every target is compiled, and where it lands.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
endif()

# Several sources are compiled as one, which takes less than half the time. So within a target, two
# files cannot give one name to different things, even in unnamed namespaces.
option(EFDA_UNITY "Compile several sources at a time" ON)
set(CMAKE_UNITY_BUILD ${EFDA_UNITY})
set(CMAKE_UNITY_BUILD_BATCH_SIZE 12)

# The Python module links the libraries too.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
add_compile_options(-fno-semantic-interposition)

include(GNUInstallDirs)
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

# If Protobuf's headers see TSan, they lay out maps differently from its installed library.
if(EFDA_SANITIZE STREQUAL thread)
  add_compile_options(-U__SANITIZE_THREAD__ -D_GLIBCXX_TSAN=1)
endif()

# efda_library(NAME SOURCE... [USES LIBRARY...]) makes the static library efda_NAME. Its headers are
# included by way of its folder's name, as in "stats/moments.h".
function(efda_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" USES)
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR PARENT_PATH parent)
  add_library(efda_${name} STATIC ${arg_UNPARSED_ARGUMENTS})
  target_include_directories(efda_${name} PUBLIC $<BUILD_INTERFACE:${parent}>)
  target_compile_features(efda_${name} PUBLIC cxx_std_20)
  target_link_libraries(efda_${name} PUBLIC ${arg_USES})
  efda_shareable(efda_${name} ${CMAKE_CURRENT_SOURCE_DIR})
endfunction()

# For other projects: names the folder of headers that is installed with a library, and has a project
# that embeds efda build the library only if it links it.
function(efda_shareable target headers)
  set_target_properties(${target} PROPERTIES EFDA_HEADERS ${headers})
  if(NOT PROJECT_IS_TOP_LEVEL)
    set_target_properties(${target} PROPERTIES EXCLUDE_FROM_ALL ON)
  endif()
endfunction()

# efda_program(NAME SOURCE... USES LIBRARY...) makes a program, and installs it with its manual page.
function(efda_program name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" USES)
  add_executable(${name} ${arg_UNPARSED_ARGUMENTS})
  target_link_libraries(${name} PRIVATE ${arg_USES} efda_usage)

  # One search path serves here and wherever the installation is moved. If CMake had to change it
  # on installing, it would pad it with empty entries, which mean the working directory.
  cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_LIBDIR
    BASE_DIRECTORY ${CMAKE_INSTALL_FULL_BINDIR} OUTPUT_VARIABLE libraries)
  set_target_properties(${name} PROPERTIES
    BUILD_WITH_INSTALL_RPATH ON
    INSTALL_RPATH "$ORIGIN/${libraries};$ORIGIN/../lib"
    INSTALL_RPATH_USE_LINK_PATH ON)

  install(TARGETS ${name} COMPONENT runtime)
  efda_install_output(${name} --manual ${CMAKE_INSTALL_MANDIR}/man1/${name}.1)
endfunction()

# Installs what a program prints, given these arguments, as the file `destination`.
function(efda_install_output program arguments destination)
  cmake_path(GET destination FILENAME name)
  cmake_path(GET destination PARENT_PATH folder)
  string(MAKE_C_IDENTIFIER ${destination} stem)
  set(output ${CMAKE_CURRENT_BINARY_DIR}/${stem})
  add_custom_command(TARGET ${program} POST_BUILD BYPRODUCTS ${output} VERBATIM
    COMMAND ${program} ${arguments} > ${output})
  install(FILES ${output} DESTINATION ${folder} RENAME ${name} COMPONENT runtime)
endfunction()
