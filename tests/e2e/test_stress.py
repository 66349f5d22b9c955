"""`flakecov stress`: which tests it picks, whose rules decide, and what it keeps."""

import json
import shutil
import signal
import subprocess
import time
from pathlib import Path
from xml.etree import ElementTree

import pytest

import shop
from project import FLAKECOV, PLAIN_COMPILERS, Project

TOOL = r"""
    #include <fcntl.h>
    #include <stdio.h>
    #include <stdlib.h>
    #include <string.h>
    #include <unistd.h>
    static int started_as;
    __attribute__((constructor)) static void start(void) { started_as = getpid(); }
    int main(int count, char** words) {
      const char* what = words[1];
      if (started_as != getpid() || getchar() != EOF) return 50;
      if (!strcmp(what, "say")) return puts(words[2]) < 0;
      if (!strcmp(what, "exit")) return atoi(words[2]);
      if (!strcmp(what, "needs")) return access(words[2], F_OK) != 0;
      if (!strcmp(what, "variable")) return getenv(words[2]) == NULL;
      if (!strcmp(what, "flake")) return access(getenv("FLAKE_FILE"), F_OK) == 0 && getenv("MALLOC_PERTURB_");
      if (!strcmp(what, "shout")) for (int line = 0; line < 500000; ++line) puts("the same line, again and again");
      if (!strcmp(what, "lock")) {
        if (open(words[2], O_CREAT | O_EXCL, 0600) < 0) return 1;
        usleep(10000);
        return unlink(words[2]);
      }
      if (!strcmp(what, "hang")) {
        FILE* log = fopen(words[2], "a");
        fputs("x", log);
        fflush(log);
        if (ftell(log) <= atoi(words[3])) return 0;
        if (fork() == 0) setsid();
        pause();
      }
    }
"""
CMAKE = """
    cmake_minimum_required(VERSION 3.22)
    project(tool C)
    enable_testing()
    add_executable(tool tool.c)
    add_executable(static_tool tool.c)
    target_link_options(static_tool PRIVATE -static)
    add_executable(asan_tool tool.c)
    target_link_options(asan_tool PRIVATE -fsanitize=address)
    macro(check name command)
      separate_arguments(words UNIX_COMMAND "${command}")
      add_test(NAME ${name} COMMAND ${words})
      set_tests_properties(${name} PROPERTIES LABELS all ${ARGN})
    endmacro()
    check(ok.will_fail "tool exit 3" WILL_FAIL ON)
    check(ok.pass_expression "sh -c 'echo fine && false'" PASS_REGULAR_EXPRESSION fine)
    check(ok.variable "tool variable WANTED" ENVIRONMENT WANTED=1)
    check(ok.folder "tool needs tool.c" WORKING_DIRECTORY ${CMAKE_SOURCE_DIR})
    check(ok.locked "tool lock held" RESOURCE_LOCK held)
    check(ok.fixture "tool needs made" FIXTURES_REQUIRED made)
    check(ok.static "static_tool exit 0")
    check(asan "asan_tool exit 0" ENVIRONMENT ASAN_OPTIONS=detect_leaks=0)
    check(shout "tool shout")
    check(make "touch made" FIXTURES_SETUP made)
    check(unmake "rm made" FIXTURES_CLEANUP made)
    check(skips "tool exit 9" SKIP_RETURN_CODE 9)
    check(bad.expression "tool say alarm" FAIL_REGULAR_EXPRESSION alarm)
    check(bad.exit "tool exit 1" ENVIRONMENT API_TOKEN=hunter2hunter2)
    check(missing ./no_such_program)
    check(flake "tool flake")
    check(timeout "tool hang timeout.log 3" TIMEOUT 0.5)
    check(hang "tool hang hang.log 11")
"""


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("stress") / "repo")
    project.write({"tool.c": TOOL, "CMakeLists.txt": CMAKE})
    project.commit()
    return project


@pytest.fixture
def tool(built):
    built.flake.unlink(missing_ok=True)
    for file in built.root.glob(".flakecov/history.db*"):
        file.unlink()
    return built


def processes_of(project):
    found = []
    for folder in Path("/proc").glob("[0-9]*"):
        try:
            if (folder / "cwd").readlink().is_relative_to(project.root):
                found.append(folder.name)
        except OSError:
            pass
    return found


def counts(result):
    return {name: (test["failures"], test["runs"]) for name, test in result.tests.items()}


def test_the_runners_rules_decide(tool):
    result = tool.flakecov("stress", "--filter", r"^(ok|bad)\.|skips", "--runs", "6", "-j", "3")
    passing = ["will_fail", "pass_expression", "variable", "folder", "locked", "fixture", "static"]
    assert counts(result) == {f"ok.{name}": (0, 6) for name in passing} | {
        "skips": (0, 0), "bad.expression": (6, 6), "bad.exit": (6, 6)}, result.output
    assert result.status == 1
    for name in ("bad.expression", "bad.exit"):
        assert result.tests[name]["cause"] == "always"
        assert tool.sh("sh", "-c", result.tests[name]["reproduce"]).returncode != 0
    assert "hunter2" not in result.output + json.dumps(result.report)


def test_sanitizers_and_long_output_do_no_harm(tool):
    result = tool.flakecov("stress", "--filter", "asan|shout", "--runs", "6", "--vary", "memory,heap")
    assert counts(result) == {"asan": (0, 6), "shout": (0, 6)}, result.output
    assert "Memory was not limited" in result.output


@pytest.mark.parametrize("options, message", [
    ("--filter nothing", "no test matches"), ("--filter (", "not a regular expression"),
    ("--runs 5 --detect 1%", "Give one of them"), ("--detect 0", "rate of 0"), ("--threshold 5", "such as 1%"),
    ("--budget soon", "such as 90s"), ("--vary moon", "timezone"), ("--changed", "needs a base"),
    ("--verify", "no failure of an earlier"), ("--filter missing", "no_such_program"),
])
def test_what_cannot_be_done_is_refused(tool, options, message):
    result = tool.flakecov("stress", *options.split())
    assert result.status == 2 and message in result.output, result.output


def test_verify_repeats_the_recorded_count_and_conditions(tool):
    tool.flake.touch()
    found = tool.flakecov("stress", "--filter", "flake|ok.folder", "--detect", "14%", "--vary", "heap",
                          "--junit", tool.root.parent / "junit.xml", "--markdown", tool.root.parent / "summary.md")
    assert counts(found) == {"flake": (15, 20), "ok.folder": (0, 20)}, found.output
    failures = ElementTree.parse(tool.root.parent / "junit.xml").findall(".//testcase[@name='flake']/failure")
    assert "failed 15 of 20 runs" in failures[0].get("message")
    assert "MALLOC_PERTURB_=165" in (tool.root.parent / "summary.md").read_text()
    assert tool.flakecov("stress", "--verify").status == 1

    tool.flake.unlink()
    fixed = tool.flakecov("stress", "--verify")
    assert (fixed.status, counts(fixed)) == (0, {"flake": (0, 20)})
    assert (fixed.tests["flake"]["before"]["failures"], len(fixed.tests["flake"]["conditions"])) == (15, 4)
    assert "Before:    failed 15 of 20" in fixed.output
    assert "(stress)" in tool.flakecov("explain", "flake").output


def test_a_budget_ends_the_runs(tool):
    result = tool.flakecov("stress", "--filter", "ok.folder|ok.static", "--runs", "100000000", "--budget", "3s")
    assert result.status == 0 and "fewer runs" in result.output
    assert all(test["failures"] == 0 and test["runs"] < 100000000 for test in result.tests.values())


def test_a_timeout_fails_and_leaves_no_process(tool):
    result = tool.flakecov("stress", "--filter", "timeout", "--runs", "4", "-j", "1")
    assert result.tests["timeout"]["outcome"] == "timed-out" and result.tests["timeout"]["failures"] >= 2
    assert processes_of(tool) == []


def test_an_interrupt_keeps_the_results_and_leaves_no_process(tool):
    report, log = tool.root.parent / "interrupted.json", tool.root / ".flakecov/build/hang.log"
    with subprocess.Popen([FLAKECOV, "stress", "--filter", "^hang", "-j", "1", "--json", report], cwd=tool.root,
                          env=tool.env, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as process:
        while process.poll() is None and not (log.exists() and log.stat().st_size > 11):
            time.sleep(0.05)
        process.send_signal(signal.SIGINT)
    written = json.loads(report.read_text())
    assert (process.returncode, written["complete"]) == (-signal.SIGINT, False)
    assert (written["tests"][0]["runs"], written["tests"][0]["failures"]) == (10, 0)
    assert processes_of(tool) == []
    assert "failed 0 of 10 runs" in tool.flakecov("explain", "hang").output


@pytest.mark.skipif(not shutil.which("parallel"), reason="GNU parallel is not installed")
def test_a_nightly_job_in_shards_under_gnu_parallel(tool, tmp_path):
    job = (f"{FLAKECOV} stress --filter '^ok.(f|s|v)' --runs 5 --shard {{}}/3 --build-dir {tmp_path}/build"
           f" --store {tmp_path}/{{}}.db --json {tmp_path}/{{}}.json")
    done = tool.sh("parallel", "--will-cite", job, ":::", 1, 2, 3, PARALLEL_HOME=str(tmp_path))
    assert done.returncode == 0, done.stdout
    shards = [json.loads((tmp_path / f"{shard}.json").read_text())["tests"] for shard in (1, 2, 3)]
    assert sum(map(bool, shards)) > 1
    assert sorted(test["name"] for tests in shards for test in tests) == [
        "ok.fixture", "ok.folder", "ok.static", "ok.variable"]
    assert "shard 3" in tool.sh(FLAKECOV, "merge", tmp_path / "1.db", tmp_path / "2.db").stdout.lower()
    assert tool.sh(FLAKECOV, "merge", *tmp_path.glob("*.db")).returncode == 0
    assert "failed 0 of 5 runs" in tool.flakecov("explain", "ok.static").output


def test_mesons_rules_decide(project):
    project.env |= PLAIN_COMPILERS
    project.write({"tool.c": TOOL, "meson.build": """
        project('tool', 'c')
        tool = executable('tool', 'tool.c')
        test('expected', tool, args: ['exit', '1'], should_fail: true)
        test('variable', tool, args: ['variable', 'WANTED'], env: ['WANTED=1'])
        test('skips', tool, args: ['exit', '77'])
    """})
    project.commit()
    result = project.flakecov("stress", "--filter", "expected|variable|skips", "--runs", "3")
    assert counts(result) == {"expected": (0, 3), "variable": (0, 3), "skips": (0, 0)}, result.output


def test_changed_says_why_there_is_no_base(project):
    shop.create(project)
    project.flakecov("run")
    project.git("commit", "-q", "--amend", "-m", "another history")
    result = project.flakecov("stress", "--changed")
    assert result.status == 2 and "for no ancestor" in result.report["error"]


def test_changed_picks_new_and_edited_tests(project):
    project.write({"lib.cpp": "int twice(int value) { return value + value; }\n", "cases.cpp": """
        #define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN
        #include <doctest/doctest.h>
        int twice(int value);
        static bool is_set;
        TEST_CASE("affected") { CHECK(twice(1) == 2); }
        TEST_CASE("edited") {
          CHECK(true);
        }
        TEST_CASE("crashes") { if (getenv("CRASH")) _Exit(3); }
        TEST_CASE("sets") { is_set = true; }
    """, "CMakeLists.txt": """
        cmake_minimum_required(VERSION 3.18)
        project(sample CXX)
        enable_testing()
        add_executable(cases cases.cpp lib.cpp)
        add_test(NAME all COMMAND cases)
    """})
    project.commit()
    assert project.flakecov("run").status == 0
    unchanged = project.flakecov("stress", "--changed")
    assert (unchanged.status, unchanged.tests) == (0, {}), unchanged.output

    project.edit("lib.cpp", "value + value", "value * 2")
    project.edit("cases.cpp", "CHECK(true);\n}",
                 'CHECK(1 < 2);\n}\nTEST_CASE("new") { CHECK(!is_set); }')
    changed = project.flakecov("stress", "--changed", "--runs", "80")
    assert set(changed.tests) == {"edited", "new"}, changed.output
    assert (changed.status, changed.tests["new"]["cause"], changed.tests["new"]["polluter"]) == (1, "order", "sets")
    assert set(project.flakecov("stress", "--affected", "--runs", "2").tests) == {"affected", "edited", "new"}

    crashing = project.flakecov("stress", "--runs", "10", "--no-shuffle", CRASH="1")
    assert counts(crashing) == {name: (0, 10) for name in ("affected", "edited", "new", "sets")} | {"crashes": (10, 10)}
