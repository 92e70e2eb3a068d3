# The CPU back end. Only files named for an instruction set are compiled for it, so that one
# binary runs on any processor.
trilobe_add_folders(cpu cpu/engine cpu/stages cpu/c)

function(trilobe_instruction_set suffix)
  file(GLOB sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/src/cpu/x86/*_${suffix}.c")
  set_source_files_properties(${sources} PROPERTIES COMPILE_OPTIONS "${ARGN}")
endfunction()

if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
  trilobe_add_folders(cpu/x86)
  target_compile_definitions(trilobe_objects PRIVATE TL_CPU_X86)
  # GCC vectorises a loop that chooses between floats only if they cannot trap.
  set(avx2_flags -mavx2 -mfma -mf16c -mbmi2 -fno-trapping-math)
  trilobe_instruction_set(avx2 ${avx2_flags})
  trilobe_instruction_set(avx512 ${avx2_flags} -mavx512f -mavx512bw -mavx512dq -mavx512vl
                          -mavx512vbmi -mavx512vnni ${TRILOBE_MORE_AVX512_FLAGS})
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64|ARM64)$")
  trilobe_add_folders(cpu/arm)
  target_compile_definitions(trilobe_objects PRIVATE TL_CPU_ARM)
  set_source_files_properties("${PROJECT_SOURCE_DIR}/src/cpu/arm/pixels_neon.c"
                              "${PROJECT_SOURCE_DIR}/src/cpu/arm/matched_neon.c"
                              PROPERTIES COMPILE_OPTIONS -fno-trapping-math)
endif()
