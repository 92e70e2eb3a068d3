# What `cmake --install` puts under a prefix. Nothing there names the prefix, so it can be moved.
include(CMakePackageConfigHelpers)

# The static library's users link what it needs by name, as their machine may differ from this one.
get_target_property(needs trilobe_needs INTERFACE_LINK_LIBRARIES)
set(static_flags "")
foreach(need IN LISTS needs)
  if(need STREQUAL "Threads::Threads")
    list(APPEND static_flags -pthread)
  elseif(need MATCHES "^(/.*)/lib([^/]+)\\.(so|a|dylib)$")
    if(NOT CMAKE_MATCH_1 IN_LIST CMAKE_C_IMPLICIT_LINK_DIRECTORIES)
      list(APPEND static_flags -L${CMAKE_MATCH_1})
    endif()
    list(APPEND static_flags -l${CMAKE_MATCH_2})
  else()
    list(APPEND static_flags -l${need})
  endif()
endforeach()
list(REMOVE_DUPLICATES static_flags)
foreach(flag IN LISTS static_flags)
  target_link_libraries(trilobe_static INTERFACE $<INSTALL_INTERFACE:${flag}>)
endforeach()

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/trilobe)
install(TARGETS trilobe trilobe_static EXPORT trilobe INCLUDES DESTINATION
                                                      ${CMAKE_INSTALL_INCLUDEDIR})
install(TARGETS trilobe_command)
install(DIRECTORY include/trilobe TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)
install(EXPORT trilobe NAMESPACE trilobe:: FILE trilobe-targets.cmake DESTINATION ${package_folder})
file(WRITE ${PROJECT_BINARY_DIR}/package/trilobe-config.cmake
     "include(\"\${CMAKE_CURRENT_LIST_DIR}/trilobe-targets.cmake\")\n")
write_basic_package_version_file(package/trilobe-config-version.cmake
                                 COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/package/trilobe-config.cmake
              ${PROJECT_BINARY_DIR}/package/trilobe-config-version.cmake
        DESTINATION ${package_folder})

file(RELATIVE_PATH headers_from_pc ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
     ${CMAKE_INSTALL_FULL_INCLUDEDIR})
list(JOIN static_flags " " static_libs)
configure_file(cmake/trilobe.pc.in package/trilobe.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/package/trilobe.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
