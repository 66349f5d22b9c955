# One flake of each kind that `flakecov stress` should name. They keep their files in the folder that they run in.
cmake_minimum_required(VERSION 3.18)
project(flakes CXX)
find_package(GTest REQUIRED)
enable_testing()
add_executable(flakes flakes.cpp)
target_link_libraries(flakes GTest::gtest_main)
add_test(NAME flakes COMMAND flakes)
