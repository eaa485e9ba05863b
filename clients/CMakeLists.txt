add_subdirectory(cpp/client)
add_subdirectory(cli)
