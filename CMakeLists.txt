cmake_minimum_required(VERSION 3.21)
project(flakecov VERSION 0.2.0 LANGUAGES C CXX
        DESCRIPTION "Tells a flaky C or C++ test from a regression, with no rerun")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_C_STANDARD 11)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

option(BUILD_TESTING "Build the tests" ON)
option(FLAKECOV_WERROR "Treat warnings as errors" OFF)
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers $<$<BOOL:${FLAKECOV_WERROR}>:-Werror>)
# GCC 12 sees overlaps in std::string's operator+ that are not there (its bug 105651).
add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-restrict>)

option(FLAKECOV_FUZZ "Build with ASan and UBSan, and link the fuzz targets; needs Clang" OFF)
if(FLAKECOV_FUZZ)
  add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-fsanitize=address,undefined,fuzzer-no-link;-fno-sanitize-recover=all>")
  add_link_options($<$<LINK_LANGUAGE:CXX>:-fsanitize=address,undefined>)
endif()

include(cmake/Targets.cmake)
find_package(PkgConfig REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(Threads REQUIRED)

add_subdirectory(support)
add_subdirectory(diffcov)
add_subdirectory(runtime)
add_subdirectory(analyzer)
add_subdirectory(instrument)
add_subdirectory(runner)
add_subdirectory(cli)
include(cmake/Package.cmake)

if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
