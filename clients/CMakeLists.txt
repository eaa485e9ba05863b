add_subdirectory(cpp/client)

if(EFDA_PROGRAMS)
  add_subdirectory(cli)
endif()
