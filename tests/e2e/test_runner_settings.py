"""What CTest, Meson and Automake are told beyond a test's command: it is honoured, and compared with the base."""

import json
import re
import shutil

import pytest

from project import PLAIN_COMPILERS

CMAKE = """
cmake_minimum_required(VERSION 3.18)
project(sample NONE)
enable_testing()
"""
NEEDS_GOOD_MODE = CMAKE + 'add_test(NAME victim COMMAND sh -c "test x$MODE = xgood")\n'


def require_version(project, program, least):
    found = re.search(r"(\d+)\.(\d+)", project.sh(program, "--version").stdout)
    if (int(found[1]), int(found[2])) < least:
        pytest.skip(f"needs {program} {least[0]}.{least[1]} or later, and finds {found[0]}")


def record_base(project, files, *options):
    project.write(files)
    project.commit()
    base = project.flakecov("run", *options)
    assert base.status == 0, base.output
    return base


def assert_suspect(project, name, *options):
    result = project.flakecov("run", *options)
    assert (result.status, result.verdict(name)) == (1, "suspect"), result.output
    return result


def custom_file(text):
    return f"file(CONFIGURE OUTPUT CTestCustom.cmake CONTENT [[{text}]] @ONLY)\n"


def presets(*test_presets, **configure):
    configure_preset = {"name": "ci", "generator": "Ninja", "binaryDir": "${sourceDir}/build"} | configure
    return json.dumps({"version": 3, "configurePresets": [configure_preset], "testPresets": test_presets})


def test_a_shorter_global_timeout(project):
    record_base(project, {"CMakeLists.txt": CMAKE + """
set(DART_TESTING_TIMEOUT 60 CACHE STRING "" FORCE)
include(CTest)
add_test(NAME victim COMMAND sleep 2)
"""})
    project.edit("CMakeLists.txt", "60", "1")
    assert_suspect(project, "victim")


def test_a_dropped_lock(project):
    record_base(project, {"CMakeLists.txt": CMAKE + """
add_test(NAME victim COMMAND sh -c "test ! -f $FLAKE_FILE")
set_tests_properties(victim PROPERTIES RESOURCE_LOCK database)
"""})
    project.edit("CMakeLists.txt", "RESOURCE_LOCK", "LABELS")
    project.flake.touch()
    assert_suspect(project, "victim")


def test_a_change_in_a_pre_test_hook_reaches_the_tests(project):
    record_base(project, {"make.sh": "echo good >data", "CMakeLists.txt": CMAKE + custom_file(
        'set(CTEST_CUSTOM_PRE_TEST "sh @CMAKE_SOURCE_DIR@/make.sh")') + "add_test(victim grep good data)"})
    project.edit("make.sh", "good", "bad")
    result = project.flakecov("run")
    assert result.status == 1 and result.tests["victim"]["blocking"], result.output


def test_a_flake_in_a_hook_is_retried_with_the_tests_that_it_held_up(project):
    record_base(project, {"once.sh": '! rm "$FLAKE_FILE"', "CMakeLists.txt": CMAKE + custom_file(
        'set(CTEST_CUSTOM_PRE_TEST "sh @CMAKE_SOURCE_DIR@/once.sh")\nset(CTEST_CUSTOM_POST_TEST true)')
        + "add_test(held true)"})
    project.commit()
    project.flake.touch()
    result = project.flakecov("run")
    assert result.status == 0, result.output
    assert [result.tests[name]["outcome"] for name in ("held", "CTEST_CUSTOM_POST_TEST")] == ["passed", "passed"]


def test_a_post_test_hook_that_finds_fault_with_a_test_blocks(project):
    record_base(project, {"a.sh": "true", "check.sh": "! rm leak.log", "CMakeLists.txt": CMAKE + custom_file(
        'set(CTEST_CUSTOM_POST_TEST "sh @CMAKE_SOURCE_DIR@/check.sh")') + "add_test(a sh ${CMAKE_SOURCE_DIR}/a.sh)"})
    project.edit("a.sh", "true", "touch leak.log")
    result = project.flakecov("run")
    assert result.status == 1 and result.tests["CTEST_CUSTOM_POST_TEST"]["blocking"], result.output
    assert project.flakecov("run", "--report-only").status == 8


def test_a_junit_file_holds_all_tests_after_a_retry(project):
    require_version(project, "ctest", (3, 21))
    project.write({"CMakeLists.txt": CMAKE + "add_test(passes true)\nadd_test(fails false)"})
    project.commit()
    project.flakecov("run", "--retries", "1", "--test-arg=--output-junit", "--test-arg=out.xml")
    assert (project.root / ".flakecov/build/out.xml").read_text().count("<testcase") == 2


@pytest.mark.parametrize("runner, files, status", [
    ("ctest", {"CMakeLists.txt": CMAKE + "add_test(passes true)"}, 8),
    ("meson", {"meson.build": "project('p')\ntest('passes', find_program('true'))"}, 1)])
def test_a_failure_of_the_runner_itself_blocks(project, runner, files, status):
    project.write(files | {f"../tools/{runner}": f"""
        #!/bin/sh
        output=$({shutil.which(runner)} "$@") || exit
        printf '%s\\n' "$output"
        case $output in *Passed* | *Ok:*) echo cannot write the log; exit 3 ;; esac
    """})
    project.commit()
    tools = project.root.parent / "tools"
    (tools / runner).chmod(0o755)
    project.env["PATH"] = f"{tools}:{project.env['PATH']}"
    result = project.flakecov("run")
    assert result.status == 1 and result.tests[f"{runner} itself"]["blocking"], result.output
    assert "cannot write the log" in result.output
    assert project.flakecov("run", "--report-only").status == status


def test_a_stopped_test_gets_its_grace_period(project):
    require_version(project, "ctest", (3, 27))
    project.write({"slow.sh": """trap 'sleep 2; touch "$FLAKE_FILE"; exit' USR1; sleep 60 & wait""",
                   "CMakeLists.txt": CMAKE + """
add_test(slow sh ${CMAKE_SOURCE_DIR}/slow.sh)
set_tests_properties(slow PROPERTIES TIMEOUT 2 TIMEOUT_SIGNAL_NAME SIGUSR1 TIMEOUT_SIGNAL_GRACE_PERIOD 30)
"""})
    project.commit()
    assert project.flakecov("run", "--retries", "0").tests["slow"]["outcome"] == "timed-out"
    assert project.flake.exists()


@pytest.mark.parametrize("name, others, options", [
    ("ci", ["other"], ["--preset", "ci"]),
    ("only", [], ["--preset", "ci"]),
    ("named", ["ci"], ["--test-arg=--preset", "--test-arg=named"])])
def test_the_environment_of_a_test_preset(project, name, others, options):
    require_version(project, "ctest", (3, 21))
    record_base(project, {"CMakeLists.txt": NEEDS_GOOD_MODE, "CMakePresets.json": presets(
        {"name": name, "configurePreset": "ci", "environment": {"MODE": "good"}},
        {"name": "elsewhere", "configurePreset": "ci", "condition": False},
        *({"name": other, "configurePreset": "ci"} for other in others))}, *options)
    project.edit("CMakePresets.json", "good", "bad")
    rerun = assert_suspect(project, "victim", *options).tests["victim"]["rerun"]
    project.edit("CMakePresets.json", "bad", "good")
    assert "100% tests passed" in project.sh("sh", "-c", rerun).stdout


def test_a_test_preset_inherits_filters_and_expands(project):
    require_version(project, "ctest", (3, 21))
    project.write({"tools/check": '#!/bin/sh\ntest "$MODE" = "ci-$1" -a -f "$OUT/CMakeCache.txt"'})
    (project.root / "tools/check").chmod(0o755)
    parent = {"name": "parent", "hidden": True, "configurePreset": "ci", "filter": {"include": {"name": "^unit"}},
              "environment": {"MODE": "overridden", "OUT": "${sourceDir}/build"},
              "execution": {"stopOnFailure": True, "repeat": {"mode": "until-pass", "count": 2}}}
    heir = {"name": "ci", "inherits": "parent", "filter": {"exclude": {"name": "broken$"}},
            "environment": {"MODE": "${presetName}-$env{WORD}"}, "execution": {"jobs": 2, "timeout": 60}}
    inherited = {"WORD": "good", "PATH": "${sourceDir}/tools:$penv{PATH}"}
    tests = "add_test(unit.mode check good)\nadd_test(unit.broken false)\nadd_test(system false)"
    files = {"CMakeLists.txt": CMAKE + tests, "CMakePresets.json": presets(parent, heir, environment=inherited)}
    base = record_base(project, files, "--preset", "ci")
    assert list(base.tests) == ["unit.mode"]


def test_what_a_preset_inherits_from_the_machine_is_no_change(project):
    require_version(project, "ctest", (3, 21))
    record_base(project, {
        "CMakeLists.txt": CMAKE + 'add_test(NAME bystander COMMAND sh -c "test ! -f $FLAKE_FILE")',
        "CMakePresets.json": presets({"name": "ci", "configurePreset": "ci", "environment": {"ID": "$penv{JOB}"}})},
        "--preset", "ci")
    project.commit()
    project.flake.touch()
    assert project.flakecov("run", "--preset", "ci", JOB="2").verdict("bystander") == "flaky"


@pytest.mark.parametrize("options, configuration", [
    ([], "Debug"),
    (["-DCMAKE_DEFAULT_BUILD_TYPE=Release"], "Release"),
    (["--build-arg=--config", "--build-arg=RelWithDebInfo"], "RelWithDebInfo")])
def test_a_multi_config_generator_tests_what_it_built(project, options, configuration):
    record_base(project, {"CMakeLists.txt": CMAKE + f"add_test(NAME one COMMAND test $<CONFIG> = {configuration})"},
                "--configure-arg=-GNinja Multi-Config", *options)


@pytest.mark.parametrize("old, new", [
    ("'MODE=good'", "'MODE=bad'"),
    ("is_default: true", "is_default: false"),
    ("['env']", "['env', '-i']"),
    ("should_fail: false", "should_fail: true")])
def test_meson_settings(project, old, new):
    record_base(project, {"meson.build": """
        project('My Project')
        add_test_setup('usual', is_default: true, env: ['MODE=good'], exe_wrapper: ['env'])
        test('victim [1]', find_program('sh'), args: ['-c', 'test x$MODE = xgood'], should_fail: false)
    """})
    project.edit("meson.build", old, new)
    assert_suspect(project, "victim [1]")


def test_the_exit_status_that_meson_expects(project):
    require_version(project, "meson", (1, 11))
    record_base(project, {"meson.build": "project('p')\ntest('victim', find_program('false'), expected_exitcode: 1)"})
    project.edit("meson.build", "1", "2")
    assert_suspect(project, "victim")


def test_a_slice_of_mesons_tests(project):
    require_version(project, "meson", (1, 8))
    tests = "".join(f"test('{name}', find_program('true'))\n" for name in "abcd")
    base = record_base(project, {"meson.build": "project('p')\n" + tests}, "--test-arg=--slice", "--test-arg=2/2")
    assert {name: test["outcome"] for name, test in base.tests.items()} == {"b": "passed", "d": "passed"}


@pytest.mark.parametrize("file, old, new", [
    ("Makefile.am", "--ignore-exit", ""),
    ("Makefile.am", "AM_TAP_AWK=awk", "AM_TAP_AWK=true"),
    ("driver.sh", '"$@"', '"$@"; echo ":test-result: FAIL" >victim.trs')])
def test_automakes_driver(project, file, old, new):
    project.write({"configure.ac": """
        AC_INIT(sample, 1)
        AM_INIT_AUTOMAKE(foreign)
        AC_REQUIRE_AUX_FILE(tap-driver.sh)
        AC_CONFIG_FILES(Makefile)
        AC_OUTPUT
    """, "Makefile.am": """
        TESTS = victim.test
        TEST_LOG_COMPILER = sh
        TEST_LOG_DRIVER = AM_TAP_AWK=awk $(SHELL) $(srcdir)/driver.sh
        TEST_LOG_DRIVER_FLAGS = --ignore-exit
    """, "driver.sh": 'sh tap-driver.sh "$@"\n', "victim.test": "echo 1..1; echo ok 1; exit 3"})
    project.write({".gitignore": "*\n!*.test\n!driver.sh\n!*.am\n!*.ac\n!.gitignore\n"})
    options = "--build", "autoreconf --install && ./configure", "--", "make", "check"
    record_base(project, {}, *options)
    project.edit(file, old, new)
    result = project.flakecov("run", *options)
    assert result.status == 1 and result.tests["victim.test"]["blocking"], result.output


DOCTEST = """
    #define DOCTEST_CONFIG_IMPLEMENT
    #include <doctest/doctest.h>
    TEST_CASE("a") {}
    TEST_CASE("b") {}
    TEST_CASE("c") { CHECK(false); }
    int main(int count, char** words) {
      doctest::Context context(count, words);
      if (getenv("SKIPS_ONE")) context.setOption("first", 2);
      return context.run();
    }
"""


def test_a_range_of_doctest_under_isolate(project):
    project.env |= PLAIN_COMPILERS
    project.write({"cases.cpp": DOCTEST, "CMakeLists.txt": CMAKE.replace("NONE", "CXX") + """
add_executable(cases cases.cpp)
add_test(NAME cases COMMAND cases --first=2 --last=3 --test-case=*)
"""})
    project.commit()
    result = project.flakecov("run", "--isolate")
    assert [result.tests.get(name, {}).get("outcome") for name in "abc"] == [None, "passed", "failed"], result.output
    result = project.flakecov("run", "--isolate", SKIPS_ONE="1")
    assert (result.status, result.tests["c"]["outcome"]) == (1, "not-run"), result.output


@pytest.mark.parametrize("name, text", [
    ("CMakeLists.txt", "project(p NONE)\nenable_testing()\nadd_test(t sh ${CMAKE_SOURCE_DIR}/t.sh)\n"
                       "set_tests_properties(t PROPERTIES TIMEOUT 3)"),
    ("meson.build", "project('p')\ntest('t', find_program('sh'), args: files('t.sh'), timeout: 3)")])
def test_a_child_that_holds_the_output_times_a_test_out_as_it_does_plainly(project, name, text):
    project.write({name: text, "t.sh": "sleep 1 >/dev/null 2>&1 &"})
    project.commit()
    assert project.flakecov("run").status == 0
    project.write({"t.sh": "sleep 20 &"})
    assert project.flakecov("run").verdict("t") == "suspect"
