add_executable(draw_sample draw_sample.c)
target_link_libraries(draw_sample PRIVATE trilobe::trilobe m)
set_target_properties(draw_sample PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
