# A project that tunes a kernel as it builds.
#
#     cmake -S . -B build                       on the GPU that is here
#     cmake -S . -B build -DGPU_ARCH=sm_87      an estimate for a Jetson Orin, from any machine
#     cmake --build build && build/app
cmake_minimum_required(VERSION 3.16)
project(app C)

set(GPU_ARCH "" CACHE STRING "Architectures to build for; by default, that of the GPU here")
set(AUTOTUNE_GIT "" CACHE STRING "A git URL to fetch autotune from; by default, an installation is used")
set(AUTOTUNE_TAG main CACHE STRING "The branch, tag or commit to fetch")

if(AUTOTUNE_GIT)
  include(FetchContent)
  FetchContent_Declare(autotune GIT_REPOSITORY "${AUTOTUNE_GIT}" GIT_TAG "${AUTOTUNE_TAG}")
  FetchContent_MakeAvailable(autotune)
else()
  find_package(autotune REQUIRED)
endif()

autotune_add_kernel(saxpy SPEC saxpy.yaml ARCH ${GPU_ARCH} BUDGET 20s)

add_executable(app main.c)
target_link_libraries(app PRIVATE saxpy ${CMAKE_DL_LIBS})
