# The Python package. A plain build leaves it importable from build/python; under
# scikit-build-core it is installed into a wheel, with the command.
string(COMPARE EQUAL "${TRILOBE_TESTS}:${TRILOBE_SANITIZE}:${CMAKE_CROSSCOMPILING}" "ON::FALSE"
               is_native_test_build)
option(TRILOBE_PYTHON "Build the Python package, if Python 3.11 or later has its headers"
       ${is_native_test_build})
set(TRILOBE_PYTHON_PREFIX "" CACHE PATH "Another system's Python 3.11, to build the package for")
if(TRILOBE_PYTHON_PREFIX) # which cannot be run to ask it
  set(Python_FOUND TRUE)
  add_library(Python::Module INTERFACE IMPORTED)
  if(WIN32)
    target_include_directories(Python::Module INTERFACE ${TRILOBE_PYTHON_PREFIX}/include)
    target_link_libraries(Python::Module INTERFACE ${TRILOBE_PYTHON_PREFIX}/libs/python3.lib)
  else()
    target_include_directories(Python::Module INTERFACE ${TRILOBE_PYTHON_PREFIX}/include/python3.11)
  endif()
elseif(SKBUILD)
  find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
elseif(TRILOBE_PYTHON)
  find_package(Python 3.11 COMPONENTS Interpreter Development.Module)
endif()
if(NOT Python_FOUND)
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS core/*.c)
set(package ${CMAKE_CURRENT_BINARY_DIR}/trilobe)
add_library(trilobe_python MODULE ${sources})
set_target_properties(trilobe_python PROPERTIES OUTPUT_NAME _core PREFIX ""
                                                LIBRARY_OUTPUT_DIRECTORY ${package})
target_compile_definitions(trilobe_python PRIVATE PY_SSIZE_T_CLEAN)
if(WIN32)
  set(stable_suffix .pyd)
else()
  set(stable_suffix .abi3.so)
endif()
if(Python_SOABI MATCHES "^cpython-[0-9]+t") # free-threaded, which has no stable ABI
  set_target_properties(trilobe_python PROPERTIES SUFFIX .${Python_SOABI}.so)
else()
  set_target_properties(trilobe_python PROPERTIES SUFFIX ${stable_suffix})
  target_compile_definitions(trilobe_python PRIVATE Py_LIMITED_API=0x030B0000)
endif()
target_link_libraries(trilobe_python PRIVATE trilobe_static Python::Module)
# Our copy of the library must not meet another in the process.
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  file(CONFIGURE OUTPUT exports.map CONTENT "{ global: PyInit_*; local: *; };\n")
  target_link_options(trilobe_python PRIVATE
                      LINKER:--version-script,${CMAKE_CURRENT_BINARY_DIR}/exports.map)
endif()

# Nor may another libjpeg stand in for ours. torchvision loads its own under the system's soname,
# and old releases give other pixels. An empty library makes the module ask by path.
if(TRILOBE_CODECS AND NOT TRILOBE_LINK_CODECS AND CMAKE_SYSTEM_NAME STREQUAL "Linux")
  find_package(JPEG REQUIRED)
  trilobe_soname(${JPEG_LIBRARIES} jpeg_soname)
endif()
if(jpeg_soname)
  get_filename_component(jpeg_folder ${JPEG_LIBRARIES} DIRECTORY)
  file(CONFIGURE OUTPUT jpeg_by_path.c CONTENT "typedef int nothing;\n")
  add_library(jpeg_by_path SHARED ${CMAKE_CURRENT_BINARY_DIR}/jpeg_by_path.c)
  set_target_properties(jpeg_by_path PROPERTIES NO_SONAME ON)
  target_link_options(jpeg_by_path PRIVATE LINKER:-soname,${jpeg_folder}/${jpeg_soname})
  add_dependencies(trilobe_python jpeg_by_path)
  target_link_options(trilobe_python PRIVATE
    "SHELL:-Wl,--push-state,--no-as-needed '$<TARGET_FILE:jpeg_by_path>' -Wl,--pop-state")
endif()

if(SKBUILD)
  install(TARGETS trilobe_python DESTINATION trilobe COMPONENT python)
  install(TARGETS trilobe_command DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT python)
else()
  file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} trilobe/*.py*
       trilobe/_accelerate/*.py)
  file(MAKE_DIRECTORY ${package}/_accelerate)
  foreach(module IN LISTS modules)
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${module} ${CMAKE_CURRENT_BINARY_DIR}/${module}
         SYMBOLIC COPY_ON_ERROR)
  endforeach()
endif()
