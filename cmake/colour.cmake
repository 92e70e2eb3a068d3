# Little CMS, for converting colours. It is used if present.
find_path(LCMS_INCLUDE_DIR lcms2.h)
find_library(LCMS_LIBRARY lcms2)
if(LCMS_INCLUDE_DIR AND LCMS_LIBRARY)
  target_compile_definitions(trilobe_objects PRIVATE TL_HAVE_LCMS)
  target_include_directories(trilobe_objects SYSTEM PRIVATE ${LCMS_INCLUDE_DIR})
  target_link_libraries(trilobe_needs INTERFACE ${LCMS_LIBRARY})
endif()
