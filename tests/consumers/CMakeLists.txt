# Another project, which finds an installed Trilobe or, given REPOSITORY and COMMIT, fetches it.
cmake_minimum_required(VERSION 3.18)
project(consumer LANGUAGES C CXX)

if(REPOSITORY)
  include(FetchContent)
  FetchContent_Declare(trilobe GIT_REPOSITORY ${REPOSITORY} GIT_TAG ${COMMIT})
  FetchContent_MakeAvailable(trilobe)
else()
  find_package(trilobe 1.0 REQUIRED)
endif()

set(CMAKE_CXX_STANDARD 11)
foreach(library trilobe trilobe_static)
  add_executable(uses_${library} consumer.cpp)
  target_compile_options(uses_${library} PRIVATE -Wall -Wextra -Wpedantic -Werror)
  target_link_libraries(uses_${library} PRIVATE trilobe::${library})
endforeach()
