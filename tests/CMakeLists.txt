find_package(GTest REQUIRED)

# Tests are quicker to build and run unoptimised.
add_compile_options($<$<CONFIG:Quick>:-O0>)

# One program for each folder of unit/, linked with the library of the same name.
file(GLOB folders CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/unit unit/*)
foreach(folder IN LISTS folders)
  file(GLOB sources CONFIGURE_DEPENDS unit/${folder}/*.cpp)
  add_executable(${folder}_test ${sources})
  target_link_libraries(${folder}_test PRIVATE flakecov_${folder} GTest::gmock GTest::gtest_main)
  target_compile_definitions(${folder}_test PRIVATE FLAKECOV_TESTS_DIR="${CMAKE_CURRENT_SOURCE_DIR}")
  add_test(NAME unit.${folder} COMMAND ${folder}_test)
endforeach()

# One test for each file of e2e/. They use the programs of this build as a user would.
find_program(PYTEST NAMES pytest-3 pytest REQUIRED)
file(GLOB scripts CONFIGURE_DEPENDS e2e/test_*.py)
foreach(script IN LISTS scripts)
  get_filename_component(name ${script} NAME_WE)
  string(REGEX REPLACE "^test_" "e2e." name ${name})
  add_test(NAME ${name} COMMAND ${PYTEST} -q -rs -p no:cacheprovider ${script})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT FLAKECOV_PREFIX=${PROJECT_BINARY_DIR})
endforeach()

# Every verdict case runs once. The whole matrix of compilers and modes takes too long for each change: see
# cases/README.md.
function(flakecov_cases name file)
  add_test(NAME cases.${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check-cases --flakecov $<TARGET_FILE:flakecov> ${ARGN}
                                      ${CMAKE_CURRENT_SOURCE_DIR}/cases/${file}.cases)
  set_tests_properties(cases.${name} PROPERTIES RUN_SERIAL ON)
endfunction()
set(clang --cc clang-19 --cxx clang++-19 --opt=-O0)
flakecov_cases(statements statements)
flakecov_cases(statements-clang statements ${clang} --mode again)
flakecov_cases(declarations declarations)
flakecov_cases(declarations-clang declarations ${clang} --mode rebased)
flakecov_cases(surroundings surroundings --mode fresh)
flakecov_cases(control-flow control-flow --mode dirty)
flakecov_cases(symbols symbols)
flakecov_cases(headers headers)
flakecov_cases(bodies bodies)
flakecov_cases(builds builds)
flakecov_cases(precompiled-clang builds ${clang} --only precompiled)
flakecov_cases(processes processes)

# The fuzz targets are always compiled, so that they cannot rot, and linked only with FLAKECOV_FUZZ.
file(GLOB fuzzers CONFIGURE_DEPENDS fuzz/*.cpp)
foreach(source IN LISTS fuzzers)
  get_filename_component(name ${source} NAME_WE)
  if(FLAKECOV_FUZZ)
    add_executable(fuzz_${name} ${source})
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
    set(corpus ${CMAKE_CURRENT_BINARY_DIR}/corpus/${name})
    file(MAKE_DIRECTORY ${corpus})
    add_test(NAME fuzz.${name}
             COMMAND fuzz_${name} -max_total_time=60 -timeout=10 ${corpus} ${CMAKE_CURRENT_SOURCE_DIR}/fuzz/seeds/${name})
  else()
    add_library(fuzz_${name} OBJECT ${source})
  endif()
  target_link_libraries(fuzz_${name} PRIVATE flakecov_runner flakecov_instrument)
endforeach()
