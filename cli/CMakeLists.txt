# The command sees the public header and nothing else of the library.
file(GLOB command_sources CONFIGURE_DEPENDS *.c)
add_executable(trilobe_command ${command_sources})
target_link_libraries(trilobe_command PRIVATE trilobe_static m)
set_target_properties(trilobe_command PROPERTIES OUTPUT_NAME trilobe
                                                 RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
