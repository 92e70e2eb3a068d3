# The manual page and bash's completion, made from the tables that the command parses by.
foreach(program write_man_page write_completion_tables)
  add_executable(${program} ${program}.c)
  target_link_libraries(${program} PRIVATE trilobe_command_parts)
endforeach()

set(completion_logic ${CMAKE_CURRENT_SOURCE_DIR}/completion.bash)
add_custom_command(OUTPUT trilobe.1 COMMAND write_man_page > trilobe.1 DEPENDS write_man_page)
add_custom_command(
  OUTPUT trilobe.bash
  COMMAND write_completion_tables > trilobe.bash
  COMMAND ${CMAKE_COMMAND} -E cat ${completion_logic} >> trilobe.bash
  DEPENDS write_completion_tables ${completion_logic})
add_custom_target(trilobe_manual ALL DEPENDS trilobe.1 trilobe.bash)

if(TRILOBE_INSTALL)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/trilobe.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/trilobe.bash RENAME trilobe
          DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
endif()
