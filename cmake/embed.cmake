# A script: writes FILES, named by their paths below ROOT, to OUTPUT as tl_gpu_files.
set(arrays "")
set(entries "")
foreach(file IN LISTS FILES)
  file(RELATIVE_PATH path ${ROOT} ${file})
  string(MAKE_C_IDENTIFIER ${path} name)
  file(READ ${file} hex HEX)
  string(REGEX REPLACE "(................................)" "\\1\n" hex "${hex}")
  string(REGEX REPLACE "([0-9a-f][0-9a-f])" "0x\\1," bytes "${hex}")
  string(APPEND arrays "static const unsigned char ${name}[] = {\n${bytes}0};\n")
  string(APPEND entries "    {\"${path}\", ${name}},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"gpu/compile/source.h\"\n\n${arrays}\n"
                     "const tl_gpu_file tl_gpu_files[] = {\n${entries}    {NULL, NULL}};\n")
