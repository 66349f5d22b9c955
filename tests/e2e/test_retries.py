"""Retries, infrastructure failures, shards and interruptions, with real CTest and GoogleTest."""

import json
import signal
import subprocess
import time

import pytest

from project import FLAKECOV, PLAIN_COMPILERS

# A test is a list of steps: `change` runs the function that the tests edit, and `obey` runs the shell script that a
# test has put in FLAKE_FILE.<name>, as a moody environment.
PROGRAM = r"""
    #include <stdio.h>
    #include <stdlib.h>
    #include <string.h>
    #include <sys/wait.h>
    #include <unistd.h>
    static int answer(void) {
      return 42;
    }
    static int obey(const char* name) {
      char script[999], command[1024];
      snprintf(script, sizeof script, "%s.%s", getenv("FLAKE_FILE"), name);
      snprintf(command, sizeof command, "exec sh %s", script);
      return access(script, F_OK) == 0 ? WEXITSTATUS(system(command)) : 0;
    }
    int main(int argc, char** argv) {
      int status = 0;
      for (int i = 2; i < argc && status == 0; ++i) status = strcmp(argv[i], "obey") ? answer() < 42 : obey(argv[1]);
      return status;
    }
"""
FAIL_ONCE = 'rm "$0"; exit 1'


def plain_project(project, **tests):
    lists = "cmake_minimum_required(VERSION 3.21)\nproject(p C)\nenable_testing()\nadd_executable(t t.c)\n"
    lists += "".join(f"add_test(NAME {name} COMMAND t {name} {steps})\n" for name, steps in tests.items())
    project.write({"CMakeLists.txt": lists, "t.c": PROGRAM})


def record_base(project):
    project.commit()
    result = project.flakecov("run")
    assert result.status == 0, result.output


def tell(project, name, script):
    project.flake.with_suffix("." + name).write_text(script)


def test_a_flake_that_stopped_early_does_not_hide_a_regression(project):
    plain_project(project, late="obey change")
    record_base(project)
    project.edit("t.c", "return 42", "return 41")
    tell(project, "late", FAIL_ONCE)
    result = project.flakecov("run")
    assert (result.status, result.verdict("late"), len(result.tests["late"]["attempts"])) == (1, "suspect", 2)


def test_a_flake_does_not_hide_a_regression_in_what_the_command_had_yet_to_build(project):
    project.write({"t.c": PROGRAM, "late.c": "int main(void) {\n  return 0;\n}\n", ".gitignore": "t\nlate\n",
                   "Makefile": "check:\n\t$(CC) t.c -o t && ./t early obey\n\t$(CC) late.c -o late && ./late\n"})
    options = ("--build", "true", "--", "make", "check")
    project.commit()
    assert project.flakecov("run", *options).status == 0
    project.write({"README": "new"})
    tell(project, "early", FAIL_ONCE)
    assert project.flakecov("run", *options).verdict("make check") == "flaky"
    project.edit("late.c", "return 0", "return 1")
    tell(project, "early", FAIL_ONCE)
    result = project.flakecov("run", *options)
    assert (result.status, len(result.tests["make check"]["attempts"])) == (1, 2), result.output


def test_meson_retries_under_each_strategy(project):
    project.env |= PLAIN_COMPILERS
    project.write({"t.c": PROGRAM, "meson.build": """
        project('p', 'c')
        t = executable('t', 't.c')
        test('moody', t, args: ['moody', 'change', 'obey'])
        test('calm', t, args: ['calm', 'obey'])
    """})
    record_base(project)
    project.edit("t.c", "return 42", "return 43")
    tell(project, "moody", 'test -e "$FLAKE_FILE" && test -d "$TMPDIR" && test -z "$(ls -A "$TMPDIR")"')
    result = project.flakecov("run", "--retries", "3", "--retry-strategy", "same-process,fresh-process,clean",
                              "--reset-command", 'touch "$FLAKE_FILE"')
    assert (result.status, result.verdict("moody"), len(result.tests["calm"]["attempts"])) == (0, "flaky-on-retry", 1)
    assert [attempt["strategy"] for attempt in result.tests["moody"]["attempts"]] == [
        None, "same-process", "fresh-process", "clean"]


def test_retries_on_request_escalate_to_a_clean_one(project):
    plain_project(project, moody="change obey")
    record_base(project)
    project.edit("t.c", "return 42", "return 43")
    tell(project, "moody", 'test -e "$FLAKE_FILE" && test -z "$(ls -A "$TMPDIR")"')
    assert project.flakecov("run").verdict("moody") == "suspect"
    result = project.flakecov("run", "--retries", "2", "--retry-strategy", "fresh-process", "--retry-strategy", "clean",
                              "--reset-command", 'touch "$FLAKE_FILE"')
    assert (result.status, result.verdict("moody")) == (0, "flaky-on-retry")
    assert [attempt["outcome"] for attempt in result.tests["moody"]["attempts"]] == ["failed", "failed", "passed"]
    assert result.tests["moody"]["changes"][0]["file"] == "t.c"


def test_infrastructure_has_its_own_status_and_never_overrules_coverage(project):
    plain_project(project, calm="obey", touched="change obey")
    record_base(project)
    project.edit("t.c", "return 42", "return 43")
    full_disk = "echo 'No space left on device'; exit 1"
    for script, options in ((full_disk, []), ("kill -9 $PPID", []), ("exit 75", ["--infrastructure-exit-code", "75"])):
        tell(project, "calm", script)
        result = project.flakecov("run", *options)
        assert (result.status, result.verdict("calm")) == (4, "infrastructure"), script
    tell(project, "calm", full_disk)
    assert project.flakecov("run", "--allow", "infrastructure").status == 0
    assert project.flakecov("run", "--report-only").status == 8
    tell(project, "touched", full_disk)
    result = project.flakecov("run", "--allow", "infrastructure")
    assert (result.status, result.verdict("touched")) == (1, "suspect")


@pytest.fixture
def with_fixture(project):
    plain_project(project, setup="obey", user="obey")
    with open(project.root / "CMakeLists.txt", "a") as lists:
        lists.write("set_tests_properties(setup PROPERTIES FIXTURES_SETUP f)\n"
                    "set_tests_properties(user PROPERTIES FIXTURES_REQUIRED f ENVIRONMENT MODE=private-value)\n")
    record_base(project)


def test_what_a_flaky_fixture_held_up_still_runs(project, with_fixture):
    project.write({"README": "new"})
    tell(project, "setup", FAIL_ONCE)
    result = project.flakecov("run", "--retries", "0")
    assert (result.status, result.verdict("setup"), result.verdict("user")) == (1, "flaky", "unknown")
    assert "private-value" not in project.sh(FLAKECOV, "explain", "user").stdout
    tell(project, "setup", FAIL_ONCE)
    result = project.flakecov("run")
    assert (result.status, result.tests["user"]["outcome"]) == (0, "passed")


def test_what_a_failed_environment_held_up_leaves_its_status(project, with_fixture):
    tell(project, "setup", "echo 'Network is unreachable'; exit 1")
    result = project.flakecov("run")
    assert (result.status, result.verdict("setup"), result.verdict("user")) == (4, "infrastructure", "unknown")
    assert "The environment failed 2 tests." in result.output


def test_shards_cover_every_test_once_and_together_make_a_base(project):
    names = ["a", "b", "c", "d", "e"]
    plain_project(project, **dict.fromkeys(names, "obey"))
    project.commit()
    shards = [project.flakecov("run", "--shard", "auto", CI_NODE_INDEX=index, CI_NODE_TOTAL="2") for index in "12"]
    assert sorted(name for shard in shards for name in shard.tests) == names
    project.write({"README": "new"})
    for name in names:
        tell(project, name, "exit 1")
    result = project.flakecov("run")
    assert {result.verdict(name) for name in names} == {"flaky"}


def test_an_interrupted_run_keeps_its_results(project):
    plain_project(project, first="obey", second="obey", third="obey")
    project.commit()
    tell(project, "second", 'touch "$FLAKE_FILE"; exec sleep 100')
    report = project.root.parent / "report.json"
    with subprocess.Popen([FLAKECOV, "run", "--json", report], cwd=project.root, env=project.env) as running:
        while not project.flake.exists() and running.poll() is None:
            time.sleep(0.05)
        running.send_signal(signal.SIGTERM)
    assert running.returncode == -signal.SIGTERM
    outcomes = {test["name"]: test["outcome"] for test in json.loads(report.read_text())["tests"]}
    assert outcomes == {"first": "passed", "second": "not-run", "third": "not-run"}


@pytest.fixture
def cases(project):
    project.write({
        "CMakeLists.txt": """
            cmake_minimum_required(VERSION 3.21)
            project(p C CXX)
            enable_testing()
            find_package(GTest REQUIRED)
            add_executable(t t.cpp leftover.c)
            target_link_libraries(t GTest::gtest_main)
            add_test(NAME all COMMAND t)
        """,
        "leftover.c": "int leftover(void) {\n  return 0;\n}\n",
        "t.cpp": """
            #include <gtest/gtest.h>
            #include <unistd.h>
            extern "C" int leftover();
            int shared;
            bool crashes() { return unlink(getenv("FLAKE_FILE")) == 0; }
            TEST(S, polluter) { shared = leftover(); }
            TEST(S, victim) { EXPECT_EQ(shared, 0); }
            TEST(S, crasher) { if (crashes()) abort(); }
            TEST(S, last) {}
        """})
    record_base(project)
    return project


def test_a_retry_keeps_the_polluter_and_isolation_removes_it(cases):
    cases.edit("leftover.c", "return 0", "return 1")
    result = cases.flakecov("run")
    assert (result.status, result.verdict("S.victim")) == (1, "likely-flaky")
    assert [attempt["outcome"] for attempt in result.tests["S.victim"]["attempts"]] == ["failed", "failed"]
    assert "FAILED  ] S.victim" in cases.sh("sh", "-c", result.tests["S.victim"]["rerun"]).stdout
    assert cases.flakecov("run", "--retry-alone").verdict("S.victim") == "flaky-on-retry"

    cases.flake.touch()
    result = cases.flakecov("run", "--isolate")
    assert (result.status, result.verdict("S.crasher"), result.verdict("S.victim")) == (0, "flaky-on-retry", None)

    cases.edit("leftover.c", "return 1", "return 0")
    cases.write({"README": "new"})
    cases.flake.touch()
    result = cases.flakecov("run", "--retries", "0")
    assert (result.status, result.verdict("S.crasher"), result.tests["S.last"]["outcome"]) == (0, "flaky", "passed")
