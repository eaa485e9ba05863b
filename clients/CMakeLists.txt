add_subdirectory(cli/input)
