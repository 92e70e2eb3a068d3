# A project of its own, which fuzz/run builds with clang. It holds only the layers with parsers.
cmake_minimum_required(VERSION 3.18)
project(trilobe_fuzzers LANGUAGES C)

set(root ${PROJECT_SOURCE_DIR}/..)
set(CMAKE_C_STANDARD 11)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(sanitizers -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
add_compile_options(-O1 -g -Wall -Wextra ${sanitizers} -fsanitize=fuzzer-no-link)
add_link_options(${sanitizers} -fsanitize=fuzzer)
add_compile_definitions(TL_SANITIZED _GNU_SOURCE _FILE_OFFSET_BITS=64)
include_directories(${root}/include ${root}/src ${root}/cli)

foreach(folder base image plan steps codec)
  file(GLOB_RECURSE found CONFIGURE_DEPENDS ${root}/src/${folder}/*.c)
  list(APPEND sources ${found})
endforeach()
list(FILTER sources EXCLUDE REGEX "/codec/(heif/read|avif/.*).c$|/base/(windows|macos)/")
add_library(parsers STATIC ${sources} decoding.c copying.c)

find_package(PNG REQUIRED)
target_compile_definitions(parsers PRIVATE TL_HAVE_PNG TL_HAVE_GIF TL_HAVE_JPEG TL_HAVE_TIFF
                                           TL_HAVE_WEBP TL_HAVE_LCMS TL_LINK_CODECS)
target_link_libraries(parsers PUBLIC PNG::PNG -lgif -ljpeg -ltiff -lwebp lcms2 m ${CMAKE_DL_LIBS})

foreach(name bmp pnm y4m npy png gif jpeg webp tiff heif exif metadata steps masks lists)
  add_executable(${name} ${name}.c)
  target_link_libraries(${name} PRIVATE parsers)
endforeach()
target_sources(lists PRIVATE ${root}/cli/batch/list_file.c ${root}/cli/report.c ${root}/cli/text.c
               ${root}/cli/posix/system.c)
target_sources(jpeg PRIVATE ${root}/src/gpu/jpeg/load.c ${root}/src/gpu/jpeg/unstuff.c)
