# A project of its own, which fuzz/run builds with clang. It holds only the layers with parsers.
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
list(FILTER sources EXCLUDE REGEX "/codec/(jpeg|webp|tiff|heif)[^/]*$")
add_library(parsers STATIC ${sources} decoding.c)

find_package(PNG REQUIRED)
find_package(GIF REQUIRED)
target_compile_definitions(parsers PRIVATE TL_HAVE_PNG TL_HAVE_GIF TL_LINK_CODECS)
target_link_libraries(parsers PUBLIC PNG::PNG GIF::GIF m ${CMAKE_DL_LIBS})

foreach(name bmp pnm npy exif steps masks frames)
  add_executable(${name} ${name}.c)
  target_link_libraries(${name} PRIVATE parsers)
endforeach()
