# Defines maskwright::maskwright, the shared library, and maskwright::static.
if(TARGET maskwright::maskwright)
  return()
endif()
get_filename_component(maskwright_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
find_package(Threads REQUIRED)

add_library(maskwright::maskwright SHARED IMPORTED)
set_target_properties(maskwright::maskwright PROPERTIES
  IMPORTED_LOCATION "${maskwright_prefix}/lib/libmaskwright_c${CMAKE_SHARED_LIBRARY_SUFFIX}"
  IMPORTED_NO_SONAME TRUE
  INTERFACE_INCLUDE_DIRECTORIES "${maskwright_prefix}/include")

add_library(maskwright::static STATIC IMPORTED)
set_target_properties(maskwright::static PROPERTIES
  IMPORTED_LOCATION "${maskwright_prefix}/lib/libmaskwright_c.a"
  INTERFACE_INCLUDE_DIRECTORIES "${maskwright_prefix}/include"
  INTERFACE_LINK_LIBRARIES "m;Threads::Threads;${CMAKE_DL_LIBS}")
