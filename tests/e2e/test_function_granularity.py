"""Verdicts from machine code alone."""

import shutil
import subprocess

import pytest

from commits import create, judge
from project import PLAIN_COMPILERS, PREFIX

FUNCTION = ("--granularity", "function")
SOURCES = {
    "rate.h": "#define RATE 2\n",
    "price.c": '#include "rate.h"\nint rates[] = {1, 5};\n'
               "int price(void) { return 21 * RATE; }\nint ready(void) { return 1; }\n",
    "t.c": """
        #include <stdlib.h>
        #include <unistd.h>
        extern int rates[], price(void), ready(void);
        __attribute__((noinline)) int victim(void) { return price() != 42 || rates[1] != 5; }
        __attribute__((noinline)) int bystander(void) { return !ready() || !access(getenv("FLAKE_FILE"), F_OK); }
        int main(int count, char** words) { return count > 1 ? victim() : bystander(); }
    """}
TESTS = "add_test(NAME victim COMMAND t v)\nadd_test(NAME bystander COMMAND t)\n"
EDITS = {"macro": ("rate.h", "2", "3"), "table": ("price.c", "5", "6")}


def program(kind="STATIC", options=""):
    return f"{options}\nadd_library(l {kind} price.c)\nadd_executable(t t.c)\ntarget_link_libraries(t l)\n" + TESTS


def assert_told_apart(result):
    assert (result.verdict("victim"), result.verdict("bystander")) == ("suspect", "flaky"), result.output


@pytest.mark.parametrize("edit", EDITS)
@pytest.mark.parametrize("kind, options", [
    ("STATIC", "add_compile_options(-O2 -gsplit-dwarf)\nadd_link_options(-fuse-ld=gold -Wl,--gc-sections)"),
    ("SHARED", "add_compile_options(-fsanitize=address)\nadd_link_options(-fsanitize=address)"),
    ("OBJECT", "add_compile_options(--coverage)\nadd_link_options(--coverage -fuse-ld=mold)")])
def test_a_change_reaches_the_functions_that_it_changes(project, kind, options, edit):
    create(project, program(kind, options), *FUNCTION, files=SOURCES)
    project.edit(*EDITS[edit])
    project.flake.touch()
    result = judge(project, *FUNCTION, "--confirm", "never")
    assert_told_apart(result)
    assert ("`price` has other machine code" if edit == "macro" else "`rates` has changed") in result.output


def test_units_that_a_header_reaches_come_from_the_cache(project, tmp_path):
    project.env["CCACHE_DIR"] = str(tmp_path / "ccache")
    create(project, program(options="set(CMAKE_C_COMPILER_LAUNCHER ccache)"), *FUNCTION, files=SOURCES)
    project.edit(*EDITS["macro"])
    project.flake.touch()
    judge(project, *FUNCTION)
    shutil.rmtree(project.root / ".flakecov/build")
    project.sh("ccache", "--zero-stats")
    assert_told_apart(project.flakecov("run", *FUNCTION, "--base", "HEAD~"))
    counts = dict(line.split() for line in project.sh("ccache", "--print-stats").stdout.splitlines())
    assert int(counts["direct_cache_hit"]) + int(counts["preprocessed_cache_hit"]) == 2


def test_probes_go_once_their_change_is_the_base(project):
    create(project, program(), *FUNCTION, files=SOURCES)
    project.edit("price.c", "return 1", "return 2")
    assert judge(project, *FUNCTION).status == 0
    project.edit(*EDITS["macro"])
    project.flake.touch()
    assert_told_apart(judge(project, *FUNCTION))


@pytest.mark.parametrize("build", ["cc -MD t.c price.c -o t",
                                   "cc -c t.c price.c && ar rc libl.a price.o && cc t.o -L. -ll -o t",
                                   "cc -c t.c price.c && cc t.o price.o -o t -Wl,-T,only-text.ld"])
def test_a_build_command_of_the_users(project, build):
    script = "SECTIONS { .own : { own_start = .; *price.o(.text) own_end = .; } } INSERT AFTER .text;\n" \
             'ASSERT(own_end > own_start, "the script misses its functions")\n'
    project.env |= PLAIN_COMPILERS
    project.write(SOURCES | {"only-text.ld": script, ".gitignore": "t\n*.[oad]\n"})
    words = {name: (*FUNCTION, "--build", build, "--", "./t", *more) for name, more in (("v", ["v"]), ("b", []))}
    for both in words.values():
        assert judge(project, *both).status == 0
    project.edit(*EDITS["macro"])
    project.flake.touch()
    assert judge(project, *words["v"]).verdict("./t v") == "suspect"
    assert project.flakecov("run", "--base", "HEAD~", *words["b"]).verdict("./t") == "flaky"
    assert not list(project.root.glob("t-*.o"))


@pytest.mark.parametrize("base_words, options", [((), ""), (FUNCTION, "add_compile_options(-flto)")])
def test_code_that_cannot_be_compared_is_a_doubt(project, base_words, options):
    create(project, program(options=options), *base_words, files=SOURCES)
    project.edit(*EDITS["macro"])
    result = judge(project, *FUNCTION)
    assert (result.status, result.tests["victim"]["doubt"]) == (1, "no-fingerprints")


def test_without_the_pass_functions_are_probed_and_the_report_says_so(project, tmp_path):
    prefix = tmp_path / "installed"
    for folder in ("bin", "lib/flakecov", "share/flakecov"):
        shutil.copytree(PREFIX / folder, prefix / folder, ignore=shutil.ignore_patterns("flakecov-pass"))

    def run():
        project.commit()
        return subprocess.run([prefix / "bin/flakecov", "run"], cwd=project.root, env=project.env, text=True,
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT).stdout

    project.write(SOURCES | {"CMakeLists.txt": "project(p C)\nenable_testing()\n" + program()})
    assert "Clang's libraries are missing" in run()
    project.edit(*EDITS["macro"])
    project.flake.touch()
    output = run()
    assert "SUSPECT  victim" in output and "FLAKY  bystander" in output
