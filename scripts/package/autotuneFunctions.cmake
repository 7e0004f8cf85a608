# What an installed package and a fetched checkout both offer. docs/cmake.md describes it.
cmake_policy(VERSION 3.16...3.25)

set(AUTOTUNE_EXECUTABLE "" CACHE FILEPATH "Another autotune to run, such as this machine's in a cross build")

# _autotune_import(PROGRAM LIBRARY_FOLDER INCLUDE_FOLDER [GLOBAL])
function(_autotune_import program libraries includes)
  if(AUTOTUNE_EXECUTABLE)
    set(program "${AUTOTUNE_EXECUTABLE}")
  endif()
  add_executable(autotune::autotune IMPORTED ${ARGN})
  set_target_properties(autotune::autotune PROPERTIES IMPORTED_LOCATION "${program}")

  add_library(autotune::atrt SHARED IMPORTED ${ARGN})
  set_target_properties(autotune::atrt PROPERTIES
    IMPORTED_LOCATION "${libraries}/libatrt.so.1"
    INTERFACE_INCLUDE_DIRECTORIES "${includes}")

  add_library(autotune::atrt_static STATIC IMPORTED ${ARGN})
  set_target_properties(autotune::atrt_static PROPERTIES
    IMPORTED_LOCATION "${libraries}/libatrt.a"
    INTERFACE_INCLUDE_DIRECTORIES "${includes}"
    INTERFACE_LINK_LIBRARIES "dl;pthread")
endfunction()

function(autotune_add_kernel name)
  cmake_parse_arguments(PARSE_ARGV 1 given "ESTIMATE;MEASURE;SHARED_RUNTIME" "SPEC;HEADER;PROFILE;BUDGET;DB" "ARCH;OPTIONS")
  if(DEFINED given_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "autotune_add_kernel(${name}) does not take '${given_UNPARSED_ARGUMENTS}'")
  elseif(NOT given_SPEC)
    message(FATAL_ERROR "autotune_add_kernel(${name}) needs a SPEC")
  endif()
  get_filename_component(spec "${given_SPEC}" ABSOLUTE)

  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${name}_tuned")
  set(header "${folder}/${name}_tuned.h")
  if(given_HEADER)
    set(header "${folder}/${given_HEADER}")
  endif()
  set(db "${CMAKE_BINARY_DIR}/autotune.db")
  if(given_DB)
    get_filename_component(db "${given_DB}" ABSOLUTE)
  endif()

  # The header is a product of the build and the store keeps the measurements, so --force loses none.
  set(options --spec "${spec}" --out "${header}" --db "${db}" --force)
  string(REPLACE ";" "," given_ARCH "${given_ARCH}")
  foreach(key ARCH PROFILE BUDGET)
    string(TOLOWER "--${key}" option)
    if(NOT "${given_${key}}" STREQUAL "")
      list(APPEND options ${option} "${given_${key}}")
    endif()
  endforeach()
  foreach(key ESTIMATE MEASURE)
    string(TOLOWER "--${key}" option)
    if(given_${key})
      list(APPEND options ${option})
    endif()
  endforeach()

  # This runs on every build, because only autotune knows all that a header depends on: the files that the spec names
  # and includes, the store, the toolkit and the GPU. It repeats no work, and leaves an unchanged header's date alone.
  file(MAKE_DIRECTORY "${folder}")
  add_custom_target(${name}_tune
    COMMAND autotune::autotune ${options} ${given_OPTIONS}
    BYPRODUCTS "${header}"
    COMMENT "Bringing the kernels of ${name} up to date"
    USES_TERMINAL VERBATIM)
  add_dependencies(${name}_tune autotune::autotune)

  add_library(${name} INTERFACE)
  add_dependencies(${name} ${name}_tune)
  target_include_directories(${name} INTERFACE "${folder}")
  if(given_SHARED_RUNTIME)
    target_link_libraries(${name} INTERFACE autotune::atrt)
  else()
    target_link_libraries(${name} INTERFACE autotune::atrt_static)
  endif()
endfunction()
