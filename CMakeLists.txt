cmake_minimum_required(VERSION 3.18)

file(STRINGS include/trilobe/trilobe.h version_lines REGEX "^#define TL_VERSION_")
string(REGEX MATCHALL "[0-9]+" version_parts "${version_lines}")
list(JOIN version_parts . version)
project(trilobe VERSION ${version} LANGUAGES C)

string(COMPARE EQUAL "${PROJECT_SOURCE_DIR}" "${CMAKE_SOURCE_DIR}" is_top_level)
option(TRILOBE_TESTS "Build the tests and benchmarks" ${is_top_level})
option(TRILOBE_INSTALL "Let cmake --install install Trilobe" ${is_top_level})
option(TRILOBE_WERROR "Treat warnings as errors" OFF)
set(TRILOBE_SANITIZE "" CACHE STRING "Sanitizers, such as address,undefined")
if(is_top_level AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

include(GNUInstallDirs)
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# Contraction would make float results depend on the compiler.
add_compile_options(-ffp-contract=off -fno-math-errno -Wall -Wextra -Wpedantic -Wshadow -Wvla
                    -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wno-format-nonliteral
                    $<$<C_COMPILER_ID:GNU>:-Wno-format-truncation>
                    $<$<BOOL:${TRILOBE_WERROR}>:-Werror>)
add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64)
if(TRILOBE_SANITIZE)
  add_compile_options(-fsanitize=${TRILOBE_SANITIZE} -fno-sanitize-recover=all -g
                      -fno-omit-frame-pointer)
  add_compile_options($<$<C_COMPILER_ID:Clang>:-Wno-pass-failed>)
  add_compile_definitions(TL_SANITIZED)
  add_link_options(-fsanitize=${TRILOBE_SANITIZE})
endif()

# The library is compiled once. What it needs of other libraries goes on trilobe_needs.
add_library(trilobe_objects OBJECT)
add_library(trilobe_needs INTERFACE)
target_include_directories(trilobe_objects PRIVATE include src)
target_link_libraries(trilobe_objects PRIVATE trilobe_needs)

# Adds the C files of each folder named, below src/.
function(trilobe_add_folders)
  foreach(folder IN LISTS ARGN)
    file(GLOB sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/src/${folder}/*.c")
    target_sources(trilobe_objects PRIVATE ${sources})
  endforeach()
endfunction()

find_package(Threads REQUIRED)
target_link_libraries(trilobe_needs INTERFACE Threads::Threads m ${CMAKE_DL_LIBS})
trilobe_add_folders(base base/posix image plan steps api execute run)
include(cmake/colour.cmake)
include(cmake/cpu.cmake)
include(cmake/gpu.cmake)
include(cmake/codecs.cmake)

add_library(trilobe SHARED $<TARGET_OBJECTS:trilobe_objects>)
add_library(trilobe_static STATIC $<TARGET_OBJECTS:trilobe_objects>)
add_library(trilobe::trilobe ALIAS trilobe)
add_library(trilobe::trilobe_static ALIAS trilobe_static)
set_target_properties(trilobe PROPERTIES VERSION ${PROJECT_VERSION}
                                         SOVERSION ${PROJECT_VERSION_MAJOR})
set_target_properties(trilobe_static PROPERTIES OUTPUT_NAME trilobe)
foreach(library trilobe trilobe_static)
  target_include_directories(${library} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  target_link_libraries(${library} PRIVATE $<BUILD_INTERFACE:trilobe_needs>)
endforeach()

if(TRILOBE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
add_subdirectory(cli)
add_subdirectory(python)
add_subdirectory(bench)
if(is_top_level)
  add_subdirectory(demo)
endif()
if(TRILOBE_INSTALL)
  include(cmake/install.cmake)
endif()
