# Each c/test_*.c is a program, which may use the library's own headers.
file(GLOB support_sources CONFIGURE_DEPENDS c/support/*.c)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC c ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(test_support PUBLIC TRILOBE_SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")
target_link_libraries(test_support PUBLIC trilobe_static trilobe_needs)

file(GLOB test_sources CONFIGURE_DEPENDS c/test_*.c)
foreach(source IN LISTS test_sources)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE test_support)
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600)
endforeach()

foreach(function malloc calloc realloc posix_memalign free pthread_create)
  target_link_options(test_allocations PRIVATE LINKER:--wrap=${function})
endforeach()
