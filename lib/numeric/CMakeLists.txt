file(GLOB kernel_sources CONFIGURE_DEPENDS kernels/*.cc)
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/kernels/exports.map)

# ThreadSanitizer cannot see how oneTBB's threads wait for each other.
set(one_thread false)
if(EFDA_SANITIZE MATCHES thread)
  set(one_thread true)
endif()

# Fully instrumented, the kernels would take most of the tests' time. ASan still checks each access
# to their arrays, and TSan the code around them. The checks part some products from their sums, so
# with contraction equal loops would round differently.
set(sanitized_options -O3 -march=native -ffp-contract=off -Wno-uninitialized
  -fno-sanitize-address-use-after-scope -fno-sanitize=thread,null,alignment,pointer-overflow,object-size)

# Every build has the same file name. glibc's loader takes the one in the best glibc-hwcaps folder
# that the processor supports, and otherwise the portable one.
function(efda_kernels target folder)
  add_library(${target} SHARED ${kernel_sources})
  target_include_directories(${target} PRIVATE ..)
  target_link_libraries(${target} PRIVATE Eigen3::Eigen TBB::tbb)
  target_compile_definitions(${target} PRIVATE EFDA_ONE_THREAD=${one_thread})
  target_compile_options(${target} PRIVATE
    -fvisibility=hidden -ffp-contract=fast -fno-trapping-math ${ARGN})
  if(EFDA_SANITIZE)
    target_compile_options(${target} PRIVATE ${sanitized_options})
  endif()
  target_link_options(${target} PRIVATE -Wl,--version-script=${exports})
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME efda_kernels
    UNITY_BUILD OFF  # In a larger unit GCC inlines less of Eigen.
    SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/${folder})
endfunction()

efda_kernels(efda_kernels .)

if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64" AND NOT EFDA_PORTABLE)
  foreach(level x86-64-v3 x86-64-v4)
    # GCC 12 warns about its own AVX-512 intrinsics.
    efda_kernels(efda_kernels_${level} glibc-hwcaps/${level} -march=${level} -Wno-uninitialized)
    set_target_properties(efda_kernels_${level} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
    add_dependencies(efda_kernels efda_kernels_${level})
  endforeach()
endif()

efda_library(numeric arrays.cc linear_form.cc special.cc USES efda_base efda_kernels)

# The code for AVX-512's width, for tests on a processor without it.
if(EFDA_TESTS AND NOT EFDA_SANITIZE)
  efda_kernels(efda_kernels_wide ../tests/wide -DEFDA_WIDE_VECTORS -O1 -Wno-psabi)
  set_target_properties(efda_kernels_wide PROPERTIES EXPORT_COMPILE_COMMANDS OFF UNITY_BUILD ON)
endif()
