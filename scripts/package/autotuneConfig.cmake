# For find_package(autotune). docs/cmake.md describes the targets and autotune_add_kernel().
include("${CMAKE_CURRENT_LIST_DIR}/autotuneFunctions.cmake")
get_filename_component(_autotune_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
if(NOT TARGET autotune::atrt)
  _autotune_import("${_autotune_prefix}/bin/autotune" "${_autotune_prefix}/lib" "${_autotune_prefix}/include")
endif()
