# For projects that take this one with FetchContent or add_subdirectory: see docs/cmake.md. The Makefile does the
# building. The runtime is built with the project's compiler and flags, and the program for the machine that builds.
cmake_minimum_required(VERSION 3.16...3.25)
project(autotune C)
include(scripts/package/autotuneFunctions.cmake)

# make cannot take a space in a target's name, and a relative path leaves out those of the folders above.
get_filename_component(source "${PROJECT_SOURCE_DIR}" REALPATH)
get_filename_component(binary "${PROJECT_BINARY_DIR}" REALPATH)
file(RELATIVE_PATH build "${source}" "${binary}/out")
if(build MATCHES " ")
  message(FATAL_ERROR "autotune cannot be built in '${build}', which has a space in it")
endif()

if(CMAKE_GENERATOR STREQUAL "Unix Makefiles")
  set(make "$(MAKE)")
else()
  find_program(AUTOTUNE_MAKE NAMES gmake make)
  if(NOT AUTOTUNE_MAKE)
    message(FATAL_ERROR "autotune needs GNU make")
  endif()
  cmake_host_system_information(RESULT cores QUERY NUMBER_OF_LOGICAL_CORES)
  set(make "${AUTOTUNE_MAKE}" -j${cores})
endif()
list(APPEND make -s -C "${source}" "DEPS=${binary}/deps")

string(TOUPPER "${CMAKE_BUILD_TYPE}" type)
set(flags "${CMAKE_C_FLAGS} ${CMAKE_C_FLAGS_${type}}")
if(NOT type)
  string(PREPEND flags "-O2 ")
endif()
if(CMAKE_SYSROOT)
  string(APPEND flags " --sysroot='${CMAKE_SYSROOT}'")
endif()
if(CMAKE_C_COMPILER_TARGET)
  string(APPEND flags " --target=${CMAKE_C_COMPILER_TARGET}")
endif()

# make does not notice a change of flags, so each set has its own folder.
string(MD5 variant "${CMAKE_C_COMPILER} ${flags}")
string(SUBSTRING "runtime-${variant}" 0 16 variant)
set(runtime "${binary}/out/${variant}")
file(MAKE_DIRECTORY "${runtime}/include")
add_custom_target(autotune_runtime
  COMMAND ${make} "BUILD=${build}/${variant}" "CC=${CMAKE_C_COMPILER}" "AR=${CMAKE_AR}" "CFLAGS=${flags}" runtime
  BYPRODUCTS "${runtime}/libatrt.a" "${runtime}/libatrt.so.1" "${runtime}/include/atrt.h"
  COMMENT "Bringing libatrt up to date"
  VERBATIM)

_autotune_import("${binary}/out/program/autotune" "${runtime}" "${runtime}/include" GLOBAL)
add_dependencies(autotune::atrt autotune_runtime)
add_dependencies(autotune::atrt_static autotune_runtime)

if(NOT AUTOTUNE_EXECUTABLE)
  if(CMAKE_CROSSCOMPILING)
    # The environment's compiler and flags are for the target.
    set(host CC=cc AR=ar CFLAGS=-O2 CPPFLAGS= LDFLAGS=)
  else()
    set(host "CC=${CMAKE_C_COMPILER}")
  endif()
  add_custom_target(autotune_program
    COMMAND ${make} "BUILD=${build}/program" ${host} all toolkit
    BYPRODUCTS "${binary}/out/program/autotune"
    COMMENT "Bringing autotune up to date"
    USES_TERMINAL VERBATIM)
  add_dependencies(autotune::autotune autotune_program)
endif()

if(CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR)
  add_custom_target(autotune_all ALL)
  add_dependencies(autotune_all autotune::autotune autotune::atrt)
endif()
