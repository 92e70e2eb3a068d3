# The command sees the public header and nothing else of the library.
file(GLOB command_sources CONFIGURE_DEPENDS *.c batch/*.c commands/*.c ${system}/*.c)
list(FILTER command_sources EXCLUDE REGEX "/main\\.c$")
add_library(trilobe_command_parts STATIC ${command_sources})
target_include_directories(trilobe_command_parts PUBLIC .)
target_link_libraries(trilobe_command_parts PUBLIC trilobe_static m)
if(WIN32) # but for its conversion of paths
  target_include_directories(trilobe_command_parts PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(trilobe_command_parts PUBLIC shell32 user32)
endif()

add_executable(trilobe_command main.c)
target_link_libraries(trilobe_command PRIVATE trilobe_command_parts)
set_target_properties(trilobe_command PROPERTIES OUTPUT_NAME trilobe
                                                 RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

if(NOT WIN32 AND (NOT CMAKE_CROSSCOMPILING OR CMAKE_CROSSCOMPILING_EMULATOR))
  add_subdirectory(manual)
endif()
