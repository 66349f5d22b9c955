"""Each test framework gets a verdict for each case, with no edit to the tests."""

import os
from dataclasses import dataclass

import pytest

from project import PREFIX

CATCH2_3 = os.environ.get("CATCH2_3_PREFIX", "")

LIBRARY = """
    #include <stdlib.h>
    #include <unistd.h>
    bool calm() { return access(getenv("FLAKE_FILE"), F_OK) != 0; }
    int answer() {
      return 42;
    }
"""
DECLARATIONS = "#include <stdlib.h>\n#include <unistd.h>\nbool calm();\nint answer();\n"
CASES = {"flakes": "calm()", "dies": "(calm() || (_exit(9), false))", "regresses": "answer() == 42", "last": "true"}


@dataclass
class Framework:
    prelude: str
    case: str
    name: str = "{}"
    cmake: str = ""
    arguments: str = ""


CATCH_CASE = 'TEST_CASE("{}, [odd") {{ bool ok = {}; CHECK(ok); }}'
BOOST_CASE = "BOOST_AUTO_TEST_SUITE(s) BOOST_AUTO_TEST_CASE({}) {{ BOOST_CHECK({}); }} BOOST_AUTO_TEST_SUITE_END()"
BOOST_LIBRARY = "find_package(Boost REQUIRED unit_test_framework)\ntarget_link_libraries(t Boost::unit_test_framework)"
FRAMEWORKS = {
    "googletest": Framework("#include <gtest/gtest.h>", "TEST(S, {}) {{ EXPECT_TRUE({}); }}", "S.{}",
                            "find_package(GTest REQUIRED)\ntarget_link_libraries(t GTest::gtest_main)"),
    "catch2-2": Framework("#define CATCH_CONFIG_MAIN\n#define CATCH_CONFIG_ENABLE_BENCHMARKING\n"
                          "#include <catch2/catch.hpp>", CATCH_CASE, "{}, [odd"),
    "catch2-3": Framework("#include <catch2/catch_test_macros.hpp>", CATCH_CASE, "{}, [odd",
                          f'find_package(Catch2 3 REQUIRED PATHS "{CATCH2_3}")\n'
                          f'target_link_directories(t PRIVATE "{CATCH2_3}/lib")\n'  # for the libstdc++ that it needs
                          "target_link_libraries(t Catch2::Catch2WithMain)", "--order decl"),
    "doctest": Framework("#include <doctest/doctest.h>", CATCH_CASE, "{}, [odd",
                         "target_compile_definitions(t PRIVATE DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN)"),
    "boost-shared": Framework("#define BOOST_TEST_MODULE m\n#include <boost/test/unit_test.hpp>", BOOST_CASE, "s/{}",
                              BOOST_LIBRARY),
    "boost-static": Framework("#define BOOST_TEST_MODULE m\n#include <boost/test/unit_test.hpp>", BOOST_CASE, "s/{}",
                              "set(Boost_USE_STATIC_LIBS ON)\n" + BOOST_LIBRARY),
    "boost-header": Framework("#define BOOST_TEST_MODULE m\n#include <boost/test/included/unit_test.hpp>", BOOST_CASE,
                              "s/{}"),
}


def write_project(project, tests, cmake, arguments=""):
    project.write({"lib.cpp": LIBRARY, "t.cpp": DECLARATIONS + tests, "CMakeLists.txt": f"""
cmake_minimum_required(VERSION 3.18)
project(sample CXX)
set(CMAKE_CXX_STANDARD 11)
enable_testing()
add_executable(t t.cpp lib.cpp)
add_test(NAME all COMMAND t {arguments})
{cmake}
"""})


def record_base(project):
    project.commit()
    base = project.flakecov("run")
    assert base.status == 0, base.output
    return base


def break_answer(project):
    project.edit("lib.cpp", "42", "41")
    project.flake.touch()


@pytest.mark.parametrize("name", FRAMEWORKS)
def test_each_case_has_its_own_verdict(project, name):
    if name == "catch2-3" and not CATCH2_3:
        pytest.skip("set CATCH2_3_PREFIX to an installation of Catch2 3")
    framework = FRAMEWORKS[name]
    cases = "\n".join(framework.case.format(*case) for case in CASES.items())
    write_project(project, f"{framework.prelude}\n{cases}\n", framework.cmake, framework.arguments)
    flakes, dies, regresses, last = (framework.name.format(case) for case in CASES)
    assert set(record_base(project).tests) == {flakes, dies, regresses, last}

    break_answer(project)
    for options in ([], ["--isolate"]):
        result = project.flakecov("run", *options)
        assert result.status == 1, result.output
        # A first crash in a program that holds a change is cleared only by a pass.
        verdicts = [result.verdict(case) for case in (flakes, dies, regresses, last)]
        assert verdicts == ["flaky", "likely-flaky", "suspect", None]
        assert [result.tests[case]["outcome"] for case in (dies, last)] == ["crashed", "passed"]
        assert [(change["file"], change["line"]) for change in result.tests[regresses]["changes"]] == [("lib.cpp", 5)]

    # The reset command calms the flakes for the second retry. Nothing mends the regression.
    result = project.flakecov("run", "--retries", "2", "--retry-strategy", "same-process,clean",
                              "--reset-command", 'rm "$FLAKE_FILE"')
    found = [(result.verdict(it), len(result.tests[it]["attempts"])) for it in (flakes, dies, regresses, last)]
    assert found == [("flaky-on-retry", 3), ("flaky-on-retry", 3), ("suspect", 3), (None, 1)], result.output


def test_every_kind_of_googletest_case(project):
    write_project(project, """
#include <gtest/gtest.h>
template <class T> struct Typed : testing::Test {};
using Types = testing::Types<int, char>;
TYPED_TEST_SUITE(Typed, Types);
TYPED_TEST(Typed, Flakes) { EXPECT_TRUE(calm()); }
TEST(Plain, DISABLED_Off) {}
TEST(Plain, Skips) { GTEST_SKIP(); }
TEST(Plain, Dies) { EXPECT_EXIT(_exit(answer()), testing::ExitedWithCode(42), ""); }
struct Prepared : testing::Test { static void SetUpTestSuite() { value = answer(); } static int value; };
int Prepared::value;
TEST_F(Prepared, First) {}
TEST_F(Prepared, Second) { EXPECT_EQ(value, 42); }
struct Pointed : testing::TestWithParam<void*> {};
TEST_P(Pointed, Passes) {}
static int somewhere;
INSTANTIATE_TEST_SUITE_P(My, Pointed, testing::Values(&somewhere));
int main(int count, char** words) {
  testing::InitGoogleTest(&count, words);
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  return RUN_ALL_TESTS();
}
""", """
find_package(GTest REQUIRED)
target_link_libraries(t GTest::gtest)
add_test(NAME other_shard COMMAND t)
add_test(NAME listing COMMAND t --gtest_list_tests)
set_tests_properties(all PROPERTIES ENVIRONMENT "GTEST_TOTAL_SHARDS=2;GTEST_SHARD_INDEX=0")
set_tests_properties(other_shard PROPERTIES ENVIRONMENT "GTEST_TOTAL_SHARDS=2;GTEST_SHARD_INDEX=1")
""")
    base = record_base(project)
    assert {name for name, test in base.tests.items() if test["outcome"] == "skipped"} == {
        "Plain.DISABLED_Off", "Plain.Skips"}

    break_answer(project)
    result = project.flakecov("run")
    assert set(result.tests) == set(base.tests) >= {"My/Pointed.Passes/0", "listing"}
    assert {name: test["verdict"] for name, test in result.tests.items() if test["verdict"]} == {
        "Typed/0.Flakes": "flaky", "Typed/1.Flakes": "flaky", "Plain.Dies": "suspect", "Prepared.Second": "suspect"}
    assert len(result.tests["Plain.Dies"]["attempts"]) == 1


def test_a_home_made_harness_marks_its_cases(project):
    write_project(project, """
#include "flakecov.h"
static bool run(const char* name, bool (*test)()) {
  flakecov_case_started(name, __FILE__, __LINE__);
  const bool ok = test();
  flakecov_case_finished(ok ? FLAKECOV_PASSED : FLAKECOV_FAILED, ok ? NULL : "it went wrong");
  return ok;
}
int main() {
  flakecov_run_started();
  bool ok = run("flakes", calm);
  ok &= run("regresses", [] { return answer() == 42; });
  flakecov_run_finished();
  return ok ? 0 : 1;
}
""", "")
    project.write({"flakecov.h": (PREFIX / "include/flakecov.h").read_text()})
    record_base(project)
    plain = project.sh("sh", "-c", "c++ -std=c++11 -Wall -Wextra -pedantic -Werror *.cpp -o ../plain && ../plain")
    assert (plain.returncode, plain.stdout) == (0, "")

    break_answer(project)
    result = project.flakecov("run")
    assert (result.verdict("flakes"), result.verdict("regresses")) == ("flaky", "suspect")
    assert result.tests["flakes"]["attempts"][0]["message"] == "it went wrong"
