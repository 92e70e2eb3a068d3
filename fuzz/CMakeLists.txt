# A project of its own, which fuzz/run builds with clang. It holds only the layers with parsers,
# and so needs no other library.
cmake_minimum_required(VERSION 3.18)
project(trilobe_fuzzers LANGUAGES C)

set(root ${PROJECT_SOURCE_DIR}/..)
set(CMAKE_C_STANDARD 11)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(sanitizers -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
add_compile_options(-O1 -g -Wall -Wextra ${sanitizers} -fsanitize=fuzzer-no-link)
add_link_options(${sanitizers} -fsanitize=fuzzer)
add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64)
include_directories(${root}/include ${root}/src)

foreach(folder base image plan ops codec)
  file(GLOB found CONFIGURE_DEPENDS ${root}/src/${folder}/*.c)
  list(APPEND sources ${found})
endforeach()
list(FILTER sources EXCLUDE REGEX "/codec/(png|jpeg|webp|tiff|gif|heif)[^/]*$")
add_library(parsers STATIC ${sources} decoding.c)

foreach(name bmp pnm npy exif steps masks)
  add_executable(${name} ${name}.c)
  target_link_libraries(${name} PRIVATE parsers m ${CMAKE_DL_LIBS})
endforeach()
