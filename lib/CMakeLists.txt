# Each layer uses only those before it.
add_subdirectory(base)
add_subdirectory(feature)
