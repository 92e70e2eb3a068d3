# A project of its own, which uses an installed Trilobe:
#
#     cmake -S examples -B build-examples -DCMAKE_PREFIX_PATH=PREFIX
#     cmake --build build-examples
cmake_minimum_required(VERSION 3.18)
project(trilobe_examples LANGUAGES C)

find_package(trilobe 1 REQUIRED)

foreach(name resize_file resize_frame own_kernel)
  add_executable(${name} ${name}.c)
  target_link_libraries(${name} PRIVATE trilobe::trilobe)
endforeach()

# These two call OpenCL and CUDA themselves. Trilobe needs neither to build.
find_package(OpenCL)
if(OpenCL_FOUND)
  add_executable(opencl_buffer opencl_buffer.c)
  target_link_libraries(opencl_buffer PRIVATE trilobe::trilobe OpenCL::OpenCL)
endif()

include(CheckLanguage)
check_language(CUDA)
if(CMAKE_CUDA_COMPILER)
  enable_language(CUDA)
  add_executable(cuda_threshold cuda_threshold.cu)
  target_link_libraries(cuda_threshold PRIVATE trilobe::trilobe)
endif()
