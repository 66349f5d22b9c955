# An ordinary project: nothing in it knows of flakecov.
cmake_minimum_required(VERSION 3.20)
project(shop CXX)
set(CMAKE_CXX_STANDARD 17)

find_package(GTest REQUIRED)
find_package(Threads REQUIRED)

add_library(shop src/cart.cpp src/journal.cpp)
target_include_directories(shop PUBLIC src)
target_link_libraries(shop PUBLIC Threads::Threads)

enable_testing()
include(GoogleTest)
add_executable(shop_test tests/shop_test.cpp)
target_link_libraries(shop_test PRIVATE shop GTest::gtest_main)
gtest_discover_tests(shop_test)
