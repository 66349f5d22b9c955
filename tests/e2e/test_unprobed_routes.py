"""Commits to sources and documents alone that break a test which runs no changed statement."""

import pytest

from commits import BYSTANDER, create, judge, shell_test

LIBRARY = "add_library(l SHARED l.c)\n"
CTYPES = LIBRARY + "add_test(NAME victim COMMAND /usr/bin/python3 ${CMAKE_SOURCE_DIR}/t.py)\n"
LOAD = "import ctypes\nlibrary = ctypes.CDLL('./libl.so')\n"
MAKE = shell_test("victim", "make -C ../../sub OUT=$PWD")
STATIC = """
    #include <sys/stat.h>
    int main(void) {
      struct stat logo;
      return stat("../../logo.png", &logo) || logo.st_size > 100;
    }
"""
EXPANDS = """
    #include <wordexp.h>
    int main(void) {
      wordexp_t pages;
      return wordexp("../../docs/*.md", &pages, 0) || pages.we_wordc != 1;
    }
"""
CXX17 = "enable_language(CXX)\nset(CMAKE_CXX_STANDARD 17)\nadd_executable(t t.cpp)\nadd_test(victim t)\n"
NUMBERED = "int next();\n{} int {} = next();\n"
COUNTS = "int next() { static int count; return count++; }\nint main() { return a; }\n"
MEMBERS = """
    int next() {{ static int count; return count++; }}
    struct C {{ static int a, b; }};
    inline int C::{} = next();
    inline int C::{} = next();
    int main() {{ return C::a; }}
"""

# The CMake code, the files at the base, and what the commit makes of them. None deletes a file.
COMMITS = {
    "constant that Python reads": (
        CTYPES, {"l.c": "const int abi = 3;", "t.py": LOAD + "assert ctypes.c_int.in_dll(library, 'abi').value == 3"},
        {"l.c": "const int abi = 4;"}),
    "function that Python looks up": (
        CTYPES, {"l.c": "int old(void) { return 1; }", "t.py": LOAD + "library.old()"},
        {"l.c": "int renamed(void) { return 1; }"}),
    "folder that goes with its last file": (
        shell_test("victim", "echo >../../logs/log && rm ../../logs/log"), {"logs/README.md": ""},
        {"logs/README.md": None}),
    "source that make's wildcard loses": (
        MAKE, {"sub/Makefile": "all:\n\tcc $(wildcard *.c) -o $(OUT)/example\n", "sub/help.c": "void help(void) {}",
               "sub/main.c": "void help(void); int main(void) { help(); }"},
        {"sub/help.c": None}),
    "page that make's wildcard gains": (
        MAKE, {"sub/Makefile": "all:\n\ttest '$(wildcard *.md)' = a.md\n", "sub/a.md": ""}, {"sub/b.md": ""}),
    "page that the C library's own listing gains": (
        "add_executable(t t.c)\nadd_test(victim t)\n", {"t.c": EXPANDS, "docs/a.md": ""}, {"docs/b.md": ""}),
    "order of inline variables": (
        CXX17, {"t.cpp": '#include "a.h"\n#include "b.h"\n' + COUNTS, "a.h": NUMBERED.format("inline", "a"),
                "b.h": NUMBERED.format("inline", "b")}, {"t.cpp": '#include "b.h"\n#include "a.h"\n' + COUNTS}),
    "order of an inline and a static variable": (
        CXX17, {"t.cpp": '#include "a.h"\n#include "b.h"\n' + COUNTS, "a.h": NUMBERED.format("static", "a"),
                "b.h": NUMBERED.format("inline", "b")}, {"t.cpp": '#include "b.h"\n#include "a.h"\n' + COUNTS}),
    "order of inline members": (
        CXX17, {"t.cpp": MEMBERS.format("a", "b")}, {"t.cpp": MEMBERS.format("b", "a")}),
    "staged header that is only asked about": (
        "file(COPY api DESTINATION .)\ninclude_directories(${CMAKE_BINARY_DIR})\nadd_executable(t t.c)\n"
        "add_test(victim t)\n",
        {"t.c": "#if __has_include(<api/a.h>)\n#define LACKS 0\n#else\n#define LACKS 1\n#endif\n"
                "int main(void) { return LACKS; }", "api/a.h": "", "api/b.h": ""}, {"api/a.h": None}),
    "size of a library": (
        LIBRARY + shell_test("victim", "test $(stat -c %s libl.so) -lt 2000000"), {"l.c": "char table[3] = {1};"},
        {"l.c": "char table[3000000] = {1};"}),
    "picture that a static program examines": (
        "add_executable(t t.c)\ntarget_link_options(t PRIVATE -static)\nadd_test(victim t)\n",
        {"t.c": STATIC, "logo.png": ""}, {"logo.png": "x" * 200}),
}


@pytest.mark.parametrize("name", COMMITS)
def test_the_regression_blocks_and_a_flake_beside_it_does_not(project, name):
    cmake, files, commit = COMMITS[name]
    create(project, cmake + BYSTANDER, files=files)
    for path, text in commit.items():
        if text is None:
            project.git("rm", "-q", path)
        else:
            project.write({path: text})
    project.flake.touch()
    result = judge(project)
    assert (result.status, result.verdict("bystander")) == (1, "flaky"), result.output
    assert result.tests["victim"]["blocking"]


def test_a_fixture_that_writes_a_bad_address_is_no_failure_of_the_environment(project):
    cmake = (shell_test("fixture", "sh ../../fixture.sh >host")
             + shell_test("victim", "grep -q good host || ! echo Name or service not known")
             + "set_tests_properties(fixture PROPERTIES FIXTURES_SETUP f)\n"
             + "set_tests_properties(victim PROPERTIES FIXTURES_REQUIRED f)\n")
    create(project, cmake, files={"fixture.sh": "echo good"})
    project.write({"fixture.sh": "echo bad"})
    result = judge(project, "--allow", "infrastructure")
    assert (result.status, result.verdict("victim")) == (1, "likely-flaky")


def test_tests_that_a_ci_script_newly_runs_side_by_side(project):
    script = "mkdir lock || { touch met; exit 1; }; while test $JOBS = 2 -a ! -e met; do sleep 0.05; done; rmdir lock"
    create(project, shell_test("a", script) + shell_test("b", script), "-j1", JOBS="1")
    project.write({"ci.env": "JOBS=2"})
    result = judge(project, "-j2", JOBS="2")
    assert result.status == 1 and "suspect" in {result.verdict("a"), result.verdict("b")}, result.output


def test_a_flake_that_stops_make_does_not_hide_a_lint_of_a_new_page(project):
    project.write({"Makefile": "check:\n\ttest ! -e $$FLAKE_FILE\n\tgrep -rq TODO docs; test $$? = 1\n",
                   "docs/a.md": ""})
    assert judge(project, "--", "make", "check").status == 0
    project.write({"docs/b.md": "TODO"})
    project.flake.touch()
    assert judge(project, "--", "make", "check").tests["make check"]["doubt"] == "stopped-early"


def test_an_edit_to_a_makefiles_flags_reaches_objects_that_were_built_before(project):
    project.write({"Makefile": "CFLAGS += -DSTATUS=0\nt: t.o\n", "t.c": "int main(void) { return STATUS; }\n",
                   ".gitignore": "t\nt.o\n"})
    words = ("--build", "make", "--", "./t")
    assert judge(project, *words).status == 0
    project.edit("Makefile", "STATUS=0", "STATUS=1")
    assert judge(project, *words).verdict("./t") == "suspect"


def test_probes_add_no_symbol_that_a_lint_of_names_would_see(project):
    lint = shell_test("lint", "! nm --defined-only libl.a | grep ' . ' | grep -v ' p_'")
    create(project, "add_library(l l.c)\n" + lint, files={"l.c": "int p_answer(void) { return 1; }\n"})
    project.edit("l.c", "return 1", "return 2")
    result = judge(project)
    assert (result.status, result.verdict("lint")) == (0, None), result.output


def test_the_last_call_into_a_library_takes_its_constructor_along(project):
    cmake = "add_library(l SHARED l.c)\nadd_executable(t t.c)\ntarget_link_libraries(t -Wl,--as-needed l)\n"
    library = '#include <stdlib.h>\nint f(void) { return 1; }\n' \
              '__attribute__((constructor)) static void start(void) { setenv("STARTED", "", 1); }'
    main = '#include <stdlib.h>\nint f(void);\nint unused(void) { return f(); }\n' \
           'int main(void) { return !getenv("STARTED"); }'
    create(project, cmake + "add_test(t t)", files={"l.c": library, "t.c": main})
    project.edit("t.c", "return f()", "return 0")
    result = judge(project)
    assert (result.status, result.verdict("t")) == (1, "likely-flaky") and "t no longer needs libl" in result.output


def test_a_retry_does_not_pass_on_a_mode_that_the_first_attempt_gave_a_folder(project):
    mode = "execute_process(COMMAND chmod 777 d WORKING_DIRECTORY ${CMAKE_BINARY_DIR})\n"
    test = shell_test("t", "m=$(stat -c %a d); chmod 777 d; test $m = 777")
    create(project, "file(MAKE_DIRECTORY ${CMAKE_BINARY_DIR}/d)\n" + mode + test)
    project.edit("CMakeLists.txt", mode, "")
    assert [judge(project).status, project.flakecov("run").status] == [1, 1]
