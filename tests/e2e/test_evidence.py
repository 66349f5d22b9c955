"""Failures that no case explains, and test commands of the user's, with real programs."""

from project import PREFIX

FLAKE_H = """
    #include <stdlib.h>
    #include <unistd.h>
    static inline int calm(void) { return access(getenv("FLAKE_FILE"), F_OK) != 0; }
"""


def test_a_flaky_case_does_not_hide_a_leak_at_exit(project):
    project.write({
        "CMakeLists.txt": """
            cmake_minimum_required(VERSION 3.21)
            project(p C CXX)
            enable_testing()
            find_package(GTest REQUIRED)
            add_executable(t t.cpp pool.c)
            target_link_libraries(t GTest::gtest_main -fsanitize=leak)
            add_test(NAME all COMMAND t --gtest_filter=S.*)
            add_test(NAME expected COMMAND t --gtest_filter=Broken.*)
            set_tests_properties(expected PROPERTIES WILL_FAIL ON)
        """,
        "flake.h": FLAKE_H,
        "pool.c": """
            #include <stdlib.h>
            void churn(void) {
              for (int i = 0; i < 100; ++i) {
                void* volatile block = malloc(64);
                free(block);
              }
            }
        """,
        "t.cpp": """
            #include <gtest/gtest.h>
            #include "flake.h"
            extern "C" void churn();
            TEST(S, moody) { EXPECT_TRUE(calm()); }
            TEST(S, churns) { churn(); }
            TEST(Broken, known) { churn(); FAIL(); }
        """})
    project.commit()
    assert project.flakecov("run").status == 0
    project.edit("pool.c", "free(block);", "(void)block;")
    project.flake.touch()
    result = project.flakecov("run")
    assert (result.status, result.verdict("S.moody"), result.verdict("all")) == (1, "flaky", "suspect")
    assert [name for name, test in result.tests.items() if test["blocking"]] == ["all"]
    assert "LeakSanitizer" in result.output


def test_a_make_check_that_stops_at_a_flake_does_not_pass(project):
    harness = """
        #include "flakecov.h"
        #include "flake.h"
        int answer(void);
        int main(void) {
          int ok;
          flakecov_run_started();
          flakecov_case_started("NAME", __FILE__, __LINE__);
          ok = CHECK;
          flakecov_case_finished(ok ? FLAKECOV_PASSED : FLAKECOV_FAILED, NULL);
          flakecov_run_finished();
          return !ok;
        }
    """
    project.write({
        "Makefile": "all: first second\nfirst second: %: %.o answer.o\ncheck: all\n\t./first\n\t./second\n",
        ".gitignore": "*.o\n/first\n/second\n",
        "flake.h": FLAKE_H,
        "flakecov.h": (PREFIX / "include" / "flakecov.h").read_text(),
        "answer.c": "int answer(void) {\n  return 42;\n}\n",
        "first.c": harness.replace("NAME", "moody").replace("CHECK", "calm()"),
        "second.c": harness.replace("NAME", "answers").replace("CHECK", "answer() == 42")})
    project.commit()
    command = ["--build", "make", "--", "make", "check"]
    assert project.flakecov("run", *command).status == 0
    project.edit("answer.c", "42", "41")
    assert project.flakecov("run", *command).verdict("answers") == "suspect"
    project.flake.touch()
    result = project.flakecov("run", *command)
    assert (result.status, result.verdict("moody"), result.tests["answers"]["outcome"]) == (1, "flaky", "not-run")


def test_a_changed_program_that_the_command_never_reached_blocks(project):
    project.write({
        "Makefile": "all: first second\ncheck: all\n\t./first\n\t./second\n",
        ".gitignore": "/first\n/second\n",
        "README": "old",
        "flake.h": FLAKE_H,
        "first.c": '#include "flake.h"\nint main(void) { return !calm(); }\n',
        "second.c": "int main(void) {\n  return 0;\n}\n"})
    project.commit()
    command = ["--build", "make", "--", "make", "check"]
    assert project.flakecov("run", *command).status == 0
    project.flake.touch()
    project.write({"README": "new"})
    assert project.flakecov("run", *command).verdict("make check") == "flaky"
    project.edit("second.c", "return 0", "return 1")
    result = project.flakecov("run", *command)
    assert (result.status, result.verdict("make check")) == (1, "unknown")
    assert len(result.tests["make check"]["attempts"]) == 2
