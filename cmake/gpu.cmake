# The GPU back end needs nothing to build: drivers are opened at run time, and kernels are embedded
# as text.
file(GLOB_RECURSE gpu_sources CONFIGURE_DEPENDS src/gpu/*.c)
file(GLOB kernel_files CONFIGURE_DEPENDS src/gpu/kernels/*.h src/gpu/stages/*/*.cl
     src/gpu/stages/*/*.clh src/gpu/stages/*/parameters.h src/gpu/jpeg/*.cl src/gpu/jpeg/*.clh
     src/gpu/jpeg/parameters.h src/gpu/stages/user/signature.cuh)
list(APPEND kernel_files ${PROJECT_SOURCE_DIR}/src/image/arithmetic.h
     ${PROJECT_SOURCE_DIR}/src/image/yuv_formula.h
     ${PROJECT_SOURCE_DIR}/src/image/matched_formulas.h
     ${PROJECT_SOURCE_DIR}/src/image/median_networks.h
     ${PROJECT_SOURCE_DIR}/src/image/patch_layout.h)

set(embedded ${PROJECT_BINARY_DIR}/kernel_files.c)
add_custom_command(
  OUTPUT ${embedded}
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR}/src "-DFILES=${kernel_files}"
          -DOUTPUT=${embedded} -P ${CMAKE_CURRENT_LIST_DIR}/embed.cmake
  DEPENDS ${kernel_files} ${CMAKE_CURRENT_LIST_DIR}/embed.cmake
  COMMENT "Embedding the GPU kernels"
  VERBATIM)
target_sources(trilobe_objects PRIVATE ${gpu_sources} ${embedded})
