# SPDX-License-Identifier: MIT
#
# Builds two of the examples against an installed libel0pmu:
#     cmake -S examples -B /tmp/examples && cmake --build /tmp/examples

cmake_minimum_required(VERSION 3.13)
project(el0pmu-examples C CXX)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

find_package(el0pmu REQUIRED)

add_executable(scopes scopes.cc)
target_link_libraries(scopes el0pmu::el0pmu)

add_executable(readme readme.c)
target_link_libraries(readme el0pmu::static)
