# find_package(autotune) gives autotune::atrt (shared), autotune::atrt_static and the program, autotune::autotune.
get_filename_component(_autotune_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)

if(NOT TARGET autotune::atrt)
  add_library(autotune::atrt SHARED IMPORTED)
  set_target_properties(autotune::atrt PROPERTIES
    IMPORTED_LOCATION "${_autotune_prefix}/lib/libatrt.so.1"
    INTERFACE_INCLUDE_DIRECTORIES "${_autotune_prefix}/include")

  add_library(autotune::atrt_static STATIC IMPORTED)
  set_target_properties(autotune::atrt_static PROPERTIES
    IMPORTED_LOCATION "${_autotune_prefix}/lib/libatrt.a"
    INTERFACE_INCLUDE_DIRECTORIES "${_autotune_prefix}/include"
    INTERFACE_LINK_LIBRARIES "dl;pthread")

  add_executable(autotune::autotune IMPORTED)
  set_target_properties(autotune::autotune PROPERTIES IMPORTED_LOCATION "${_autotune_prefix}/bin/autotune")
endif()
