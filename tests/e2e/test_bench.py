"""The tools of bench/ that try flakecov on a repository."""

import json
import shutil
import sys

import pytest

from project import FLAKECOV, SOURCES

COMMANDS = ("--build", "$CC $CFLAGS $LDFLAGS -o ../check check.c", "--test", "../check")
CMAKE = """
    cmake_minimum_required(VERSION 3.16)
    project(sums C)
    enable_testing()
    add_executable(check check.c)
    add_test(NAME sums COMMAND check)
    add_test(NAME idle COMMAND check idle)
"""


@pytest.fixture
def sums(project):
    project.env["CC"] = "gcc"
    project.write({"CMakeLists.txt": CMAKE, "sums.h": """
        #define STEP 2
        static int next(int value) {
          return value + STEP;
        }
    """, "check.c": """
        #include "sums.h"
        int main(int count, char** words) {
          if (count > 1) return 0;
          return next(1) != 3;
        }
    """})
    project.commit()
    return project


def bench(project, tool, *words, flakecov=FLAKECOV):
    work = project.root.parent / "work"
    done = project.sh(SOURCES / "bench" / tool, project.root, "--work", work, "--flakecov", flakecov, *words)
    assert (work / "summary.json").exists(), done.stdout
    return done, json.loads((work / "summary.json").read_text())


def flakecov_that_lies(project, lie):
    """Runs the real one, and then a line of Python on its `report`."""
    path = project.root.parent / "liar"
    path.write_text(f"""#!{sys.executable}
import json, subprocess, sys
status = subprocess.run([{str(FLAKECOV)!r}, *sys.argv[1:]]).returncode
path = sys.argv[sys.argv.index("--json") + 1]
report = json.load(open(path))
{lie}
json.dump(report, open(path, "w"))
sys.exit(status)
""")
    path.chmod(0o755)
    return path


def test_mutate_judges_the_mutants_that_fail_a_test_and_resumes(sums):
    words = ("--files", "*.h", "--kind", "statement", "--kind", "macro")
    done, summary = bench(sums, "mutate", *words)
    assert (done.returncode, summary["verdicts"], summary["in_headers"]) == (0, {"suspect": 2}, 2), done.stdout
    done, resumed = bench(sums, "mutate", *words)
    assert resumed == summary and "sums.h" not in done.stdout


def test_mutate_reports_an_undone_fix_that_is_excused(sums):
    sums.edit("sums.h", "STEP 2", "STEP 4")
    sums.edit("check.c", "!= 3", "!= 5")
    fix = sums.commit()
    liar = flakecov_that_lies(sums, "for test in report['tests']: test['verdict'] = test['verdict'] and 'flaky'")
    done, summary = bench(sums, "mutate", *COMMANDS, "--files", "*.h", "--undo-fixes", "check.c", "--fix-message", ".",
                          flakecov=liar)
    assert (done.returncode, summary["faults"]) == (1, [fix])


def counted_mutants(project):
    journal = (project.root.parent / "work/mutants.jsonl").read_text().splitlines()
    return [record for record in map(json.loads, journal) if "verdict" in record]


def test_mutate_counts_a_build_fault_that_only_a_fresh_folder_shows(project):
    project.write({"input.txt": "1", "copy.cmake": "configure_file(input.txt input.txt COPYONLY)", "CMakeLists.txt": """
        cmake_minimum_required(VERSION 3.16)
        project(copies NONE)
        enable_testing()
        include(copy.cmake)
        add_test(NAME reads COMMAND cat input.txt)
    """})
    project.commit()
    _, summary = bench(project, "mutate", "--files", "copy.cmake", "--kind", "build")
    assert list(summary["kinds"]) == ["build"] and summary["dropped"]["survived"] > 0
    assert {"delete a command that makes files", "alter an argument of a command that makes files"} <= {
        mutant["operator"] for mutant in counted_mutants(project)}


def test_mutate_counts_a_script_that_cannot_be_run(project):
    project.write({"check.sh": "#!/bin/sh\nwanted=1\n[ 1 -eq $wanted ]\n", "CMakeLists.txt": """
        cmake_minimum_required(VERSION 3.16)
        project(scripts NONE)
        enable_testing()
        add_test(NAME script COMMAND ${CMAKE_SOURCE_DIR}/check.sh)
    """})
    (project.root / "check.sh").chmod(0o755)
    project.commit()
    _, summary = bench(project, "mutate", "--files", "*.sh")
    assert list(summary["kinds"]) == ["script"]
    assert {"lose the executable bit", "delete the file", "flip a condition", "rename a variable"} <= {
        mutant["operator"] for mutant in counted_mutants(project)}


def test_mutate_alters_the_properties_of_one_test_that_a_loop_made(project):
    project.write({"tests.cmake": """
        foreach(name first second)
          add_test(NAME ${name} COMMAND true)
        endforeach()
    """, "CMakeLists.txt": """
        cmake_minimum_required(VERSION 3.16)
        project(loops NONE)
        enable_testing()
        include(tests.cmake)
    """})
    project.commit()
    bench(project, "mutate", "--files", "CMakeLists.txt", "--kind", "property")
    found = [(mutant["operator"], mutant["killers"]) for mutant in counted_mutants(project)]
    assert all((operator, [test]) in found
               for operator in ("add WILL_FAIL", "add REQUIRED_FILES") for test in ("first", "second"))


def test_mutate_alters_what_meson_tells_a_test(project):
    project.write({"meson.build": """
        project('told')
        test('fails', find_program('false'),
             should_fail: true)  # as it (always) should
    """})
    project.commit()
    bench(project, "mutate", "--files", "meson.build", "--kind", "property")
    assert {"flip a switch", "drop an argument"} <= {mutant["operator"] for mutant in counted_mutants(project)}


def test_mutate_alters_makefiles_and_templates(project):
    project.write({"Makefile": "limit: limit.in\n\tcp limit.in limit\n", "limit.in": "7\n"})
    project.commit()
    _, summary = bench(project, "mutate", "--build", "make", "--test", "grep -q 7 limit", "--files", "*")
    assert list(summary["kinds"]) == ["build"]
    assert {mutant["files"][0] for mutant in counted_mutants(project)} == {"Makefile", "limit.in"}


def test_mutate_judges_again_without_plain_builds_and_wants_exit_status_1(sums):
    done, summary = bench(sums, "mutate", "--files", "*.h", "--kind", "statement", "--kind", "macro")
    assert (done.returncode, summary["exit_statuses"]) == (0, {"1": 2}), done.stdout
    work = sums.root.parent / "work"
    for folder in ("plain", "screen"):
        shutil.rmtree(work / folder)
    (work / "flakecov/build/stale").touch()
    done, summary = bench(sums, "mutate", "--again", "all", "--run-option=--allow=suspect")
    assert (done.returncode, summary["exit_statuses"], len(summary["faults"])) == (1, {"0": 2}, 2), done.stdout
    assert not any((work / path).exists() for path in ("plain", "screen", "flakecov/build/stale"))
    assert sums.sh("git", "-C", work / "flakecov/source", "diff", "--name-only", "HEAD^", "HEAD").stdout == "sums.h\n"


def test_machine_code_finds_a_changed_function_covered_by_its_probe(sums):
    sums.edit("sums.h", "STEP 2", "STEP 4")
    sums.commit()
    done, summary = bench(sums, "machine-code", "HEAD~1..HEAD", *COMMANDS)
    assert (done.returncode, summary["covered"], summary["uncovered"]) == (0, {"probe": 1}, {})


def test_machine_code_reports_a_lost_probe(sums):
    sums.edit("sums.h", "STEP 2", "STEP 4")
    commit = sums.commit()
    liar = flakecov_that_lies(sums, "report['probes'] = []")
    done, summary = bench(sums, "machine-code", "HEAD~1..HEAD", *COMMANDS, flakecov=liar)
    assert (done.returncode, summary["uncovered"]) == (1, {commit: ["next"]})


def test_replay_gives_clearance_and_overhead(sums):
    sums.edit("check.c", "next(1) != 3", "next(2) != 4")
    sums.commit()
    done, summary = bench(sums, "replay", "HEAD~1..HEAD", "--repeats", "1", "--variant", "gcov",
                          "--variant", "statement", "--per-test-cost", "1")
    assert (done.returncode, summary["faults"]) == (0, {})
    assert summary["clearance"]["flakecov, code commits"] == {"flaky": 1, "suspect": 1}
    assert summary["clearance"]["changed-file, code commits"] == {"suspect": 2}
    assert {"tests, flakecov", "tests, gcov", "tests_with_coverage_per_test, gcov"} <= set(summary["overhead"])
    assert (sums.root.parent / "work/overhead.png").read_bytes().startswith(b"\x89PNG")
    tables = sums.sh(SOURCES / "bench/replay-tables", "sums=../work", "--out", "..").stdout
    assert "| sums | 1 (1) | 2 | 50 (50) |" in tables


def test_header_cost_counts_compiles_and_cache_hits(sums):
    sums.write({f"u{n}.c": '#include "sums.h"\n' for n in range(3)})
    sums.edit("CMakeLists.txt", "check.c", "check.c u0.c u1.c u2.c")
    sums.commit()
    sums.edit("sums.h", "STEP 2", "STEP (1 + 1)")
    sums.commit()
    done, summary = bench(sums, "header-cost", "HEAD~1..HEAD")
    assert (done.returncode, summary["through_headers"], summary["timed"], summary["cache"]) == (0, 4, 2, {"hit": 1})


def test_probe_everything_reaches_every_test(sums):
    done, summary = bench(sums, "probe-everything")
    assert (done.returncode, summary["tests"], summary["hit_no_probe"]) == (0, 2, [])


def test_edit_cost_times_the_edits_that_take_a_probe(sums):
    done, summary = bench(sums, "edit-cost", *COMMANDS, "--files", "*.h")
    assert (done.returncode, summary["edits"]) == (0, 1)
    assert summary["wall"]["plain_median"] > 0


def test_hot_loops_gives_its_figures(project):
    done = project.sh(SOURCES / "bench/hot-loops", "--flakecov", FLAKECOV, "--runs", "1", "--rounds", "1")
    figures = json.loads(done.stdout)["inlined leaf, threads: 4"]
    assert set(figures) == {"plain_ms", "flakecov_percent", "gcov_percent"}


def test_wrapper_cost_gives_its_figures(project):
    done = project.sh(SOURCES / "bench/wrapper-cost", "--flakecov", FLAKECOV, "--runs", "1")
    assert set(json.loads(done.stdout)) == {"plain_cpu_ms", "added_cpu_ms", "added_wall_ms"}


def test_scale_times_each_kind_of_run(project):
    done = project.sh(SOURCES / "bench/scale", "--flakecov", FLAKECOV, "--units=5", "--tests=10", "--repeats=1")
    figures = json.loads(done.stdout)
    assert list(figures) == ["first run", "nothing to do", "one function edited"]
    assert all(run[side]["peak_mib"] > 0 for run in figures.values() for side in ("plain", "flakecov"))
