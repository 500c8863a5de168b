# From model.tflite to its scores, on this machine or on a Cortex-M4. Put a model beside this file.
#
#   cmake -B build -Dyuree_DIR=YUREE/target/dist/TRIPLE [--toolchain cortex-m4/toolchain.cmake]
#   cmake --build build

cmake_minimum_required(VERSION 3.20)
project(scores C)
find_package(yuree 0.1 REQUIRED)

set(FORMAT "" CACHE STRING "MODULE to compile a .vmfb, in place of a program")

add_executable(scores scores.c)
yuree_add_model(scores model model.tflite ${FORMAT})
if(CMAKE_CROSSCOMPILING)
  target_sources(scores PRIVATE cortex-m4/board.c)
  target_link_options(scores PRIVATE "-T${CMAKE_CURRENT_SOURCE_DIR}/cortex-m4/memory.ld")
  target_link_libraries(scores yuree::static gcc)
else()
  target_sources(scores PRIVATE host.c)
  target_link_libraries(scores yuree::shared)
endif()
