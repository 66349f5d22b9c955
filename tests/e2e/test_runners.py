"""Meson, Make and Automake, and tests whose processes behave oddly."""

import os
import signal
import subprocess
import time
from pathlib import Path

import pytest

from project import FLAKECOV, PLAIN_COMPILERS

LIBRARY = """
    int answer(void) {
      return 42;
    }
"""
VICTIM = "int answer(void);\nint main(void) { return answer() != 42; }\n"
BYSTANDER = '#include <stdlib.h>\n#include <unistd.h>\nint main(void) { return !access(getenv("FLAKE_FILE"), F_OK); }\n'
SOURCES = {"lib.c": LIBRARY, "victim.c": VICTIM, "bystander.c": BYSTANDER}
CMAKE = """
cmake_minimum_required(VERSION 3.18)
project(sample C)
enable_testing()
"""


def judge_a_fault(project, *options):
    project.commit()
    base = project.flakecov("run", *options)
    assert base.status == 0, base.output
    project.edit("lib.c", "42", "41")
    project.flake.touch()
    return project.flakecov("run", *options)


def verdicts(result):
    return {name: test["verdict"] for name, test in result.tests.items() if test["verdict"]}


def test_meson(project):
    project.env |= PLAIN_COMPILERS
    project.write(SOURCES | {"cases.cpp": """
        #include <gtest/gtest.h>
        #include <unistd.h>
        extern "C" int answer();
        TEST(S, Dies) { if (!access(getenv("FLAKE_FILE"), F_OK)) abort(); }
        TEST(S, Regresses) { EXPECT_EQ(answer(), 42); }
    """, "meson.build": """
        project('sample', 'c', 'cpp')
        lib = shared_library('lib', 'lib.c')
        test('victim', executable('victim', 'victim.c', link_with: lib, build_by_default: false))
        test('bystander', executable('bystander', 'bystander.c', link_with: lib))
        test('cases', executable('cases', 'cases.cpp', link_with: lib, dependencies: dependency('gtest', main: true)),
             protocol: 'gtest')
    """})
    result = judge_a_fault(project, "--confirm", "never")
    assert verdicts(result) == {"victim": "suspect", "bystander": "flaky", "S.Dies": "flaky", "S.Regresses": "suspect"}


@pytest.mark.parametrize("program, verdict", [("victim", "suspect"), ("bystander", "flaky")])
def test_make(project, program, verdict):
    project.write(SOURCES | {".gitignore": "*.o\nvictim\nbystander\n",
                             "Makefile": f"{program}: {program}.o lib.o\ncheck: {program}\n\t./{program}\n"})
    assert verdicts(judge_a_fault(project, "--build", "make", "--", "make", "check")) == {"make check": verdict}


def test_automake(project):
    project.write(SOURCES | {"configure.ac": """
        AC_INIT(sample, 1)
        AM_INIT_AUTOMAKE(foreign)
        AC_PROG_CC
        AC_CONFIG_FILES(Makefile)
        AC_OUTPUT
    """, "Makefile.am": """
        check_PROGRAMS = victim bystander
        victim_SOURCES = victim.c lib.c
        bystander_SOURCES = bystander.c lib.c
        TESTS = $(check_PROGRAMS)
    """, ".gitignore": "*\n!*.c\n!*.am\n!*.ac\n!.gitignore\n"})
    assert project.sh("autoreconf", "--install").returncode == 0
    result = judge_a_fault(project, "--build", "test -f Makefile || ./configure; make", "--", "make", "check")
    assert verdicts(result) == {"victim": "suspect", "bystander": "flaky"}


ODDITIES = {
    "empty_environment": "env -i FLAKE_FILE=$FLAKE_FILE ./@",
    "closed_descriptors": "./@ <&- >&- 2>&-",
    "static": "./@_static",
    "other_folder": "here=$PWD; cd /; $here/@",
    "many_children": "for n in $(seq 200); do /bin/true & done; wait; ./@",
    "daemon": "setsid sleep 3 & ./@",
    "gigabyte": "head -c 1000000000 /dev/zero; ./@",
    "overwritten_trace": "echo junk >$FLAKECOV_TRACE; ./@",
}


def test_odd_processes(project):
    cmake = CMAKE + """
foreach(name victim bystander)
  add_executable(${name} ${name}.c lib.c)
  add_executable(${name}_static ${name}.c lib.c)
  target_link_options(${name}_static PRIVATE -static)
endforeach()
add_library(plug MODULE lib.c)
add_executable(loader loader.c)
add_test(NAME dlclose.victim COMMAND loader $<TARGET_FILE:plug>)
"""
    expected = {"dlclose.victim": "suspect"}
    for oddity, script in ODDITIES.items():
        for program, verdict in (("victim", "suspect"), ("bystander", "flaky")):
            if (oddity, program) != ("gigabyte", "victim"):
                cmake += f"add_test(NAME {oddity}.{program} COMMAND sh -c [[{script.replace('@', program)}]])\n"
                expected[f"{oddity}.{program}"] = verdict
    expected["overwritten_trace.bystander"] = "unknown"
    project.write(SOURCES | {"CMakeLists.txt": cmake, "loader.c": """
        #include <dlfcn.h>
        #include <unistd.h>
        int main(int count, char** words) {
          void* library = dlopen(words[1], RTLD_NOW);
          const int value = ((int (*)(void))dlsym(library, "answer"))();
          dlclose(library);
          _exit(value != 42);
        }
    """})
    assert verdicts(judge_a_fault(project)) == expected


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.mark.parametrize("ending", ["timeout", "interrupt", "kill"])
def test_a_stopped_test_leaves_no_process(project, ending):
    pid_file = project.root.parent / "pid"
    project.write({"hang.sh": f"""
        trap '' INT TERM
        (setsid sh -c 'echo $$ >{pid_file}; exec sleep 600' &)
        sleep 600
    """, "CMakeLists.txt": CMAKE.replace("sample C", "sample NONE") + f"""
add_test(NAME quick COMMAND true)
add_test(NAME hangs COMMAND sh ${{CMAKE_SOURCE_DIR}}/hang.sh)
set_tests_properties(hangs PROPERTIES DEPENDS quick TIMEOUT {2 if ending == "timeout" else 600})
"""})
    project.commit()
    with subprocess.Popen([FLAKECOV, "run", "--retries", "0"], cwd=project.root, stdout=subprocess.DEVNULL,
                          env=project.env | {"TMPDIR": str(project.root.parent)}) as running:
        wait_until(lambda: pid_file.exists() and pid_file.read_text().endswith("\n"))
        if ending != "timeout":
            os.kill(running.pid, signal.SIGTERM if ending == "interrupt" else signal.SIGKILL)
    wait_until(lambda: not is_alive(int(pid_file.read_text())))
    if ending != "kill":
        assert not list(project.root.parent.glob("flakecov-*"))
        assert "passed" in project.sh(FLAKECOV, "explain", "quick").stdout


def test_meson_does_not_give_a_script_without_its_first_line_to_the_shell(project):
    project.write({"meson.build": "project('p')\ntest('t', find_program('run.sh'))\n", "run.sh": "#!/bin/sh\ntrue\n"})
    (project.root / "run.sh").chmod(0o755)
    project.commit()
    assert project.flakecov("run").status == 0
    project.edit("run.sh", "#!", "# A licence.\n#!")
    assert project.flakecov("run").status == 1
