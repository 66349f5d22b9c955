"""Verdicts from machine code: alone, for what a widely used header reaches, and as a floor under Clang."""

import shutil
import subprocess

import pytest

from commits import create, judge, outcomes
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


def test_code_that_cannot_be_compared_is_a_doubt(project):
    create(project, program(options="add_compile_options(-flto)"), *FUNCTION, files=SOURCES)
    project.edit(*EDITS["macro"])
    result = judge(project, *FUNCTION)
    assert (result.status, result.tests["victim"]["doubt"]) == (1, "no-fingerprints")


WIDE = SOURCES | {
    "rate.h": "#include <assert.h>\n#define RATE 2\nstatic inline int checked(int n) {\n  assert(n);\n  return n;\n}\n",
    "price.c": '#include "rate.h"\nint rates[] = {1, 5};\nint price(void) {\n  return 21 * RATE;\n}\n'
               "int ready(void) {\n  return checked(1);\n}\n",
    **{f"u{n}.c": f'#include "rate.h"\nint u{n}(void) {{ return {n}; }}\n' for n in range(3)}}


def create_wide(project, options="", *words):
    create(project, program(options=options) + "target_sources(l PRIVATE u0.c u1.c u2.c)\n", *words, files=WIDE)


def compiles_in(log):
    return sorted(word.rsplit("/")[-1] for line in log.read_text().splitlines() if " -c " in line
                  for word in line.split() if word.endswith(".c"))


@pytest.mark.parametrize("options", ["", "add_compile_options(-O2)"])
def test_a_widely_used_header_costs_one_compile_each_and_a_failure_names_its_line(project, tmp_path, options):
    compiler, log = tmp_path / "cc", tmp_path / "compiles"
    compiler.write_text(f'#!/bin/sh\necho "$@" >>{log}\nexec gcc "$@"\n')
    compiler.chmod(0o755)
    project.env["CC"] = str(compiler)
    create_wide(project, options)
    log.unlink()
    project.edit("rate.h", "#define RATE 2", "// Doubled.\n#define RATE 3")
    project.flake.touch()
    result = judge(project)
    assert_told_apart(result)
    assert outcomes(result, "bystander") == ["failed"]
    assert [(change["file"], change["line"]) for change in result.tests["victim"]["changes"]] == [("price.c", 4)]
    assert "see `RATE` at rate.h:3" in result.output
    assert compiles_in(log) == ["price.c", "u0.c", "u1.c", "u2.c"]


def test_a_layout_that_shows_only_in_a_system_template_is_not_discounted(project):
    files = {"item.h": "#include <vector>\nstruct Item { int a; };\n",
             "t.cpp": '#include "item.h"\nint main() {\n  return std::vector<Item>().max_size() < 2e18;\n}\n',
             **{f"u{n}.cpp": '#include "item.h"\n' for n in range(3)}}
    create(project, "enable_language(CXX)\nadd_executable(t t.cpp u0.cpp u1.cpp u2.cpp)\nadd_test(t t)", files=files)
    project.edit("item.h", "int a", "int a, b")
    assert judge(project).verdict("t") == "suspect"


def test_statement_granularity_gives_clang_what_a_header_reaches(project):
    create_wide(project)
    project.edit(*EDITS["macro"])
    for granularity, line in (("hybrid", 0), ("statement", 4), ("hybrid", 0)):
        probes = project.flakecov("diff", "--granularity", granularity).report["probes"]
        assert [probe["line"] for probe in probes] == [line]


@pytest.mark.parametrize("fresh", [False, True])
def test_the_probes_of_the_base_are_no_change(project, fresh):
    create_wide(project)
    project.edit("price.c", "checked(1)", "checked(2)")
    assert judge(project).status == 0
    project.edit(*EDITS["macro"])
    project.flake.touch()
    result = judge(project, fresh=fresh)
    assert_told_apart(result)
    assert outcomes(result, "bystander") == ["failed"] and "perhaps" not in result.output


def test_what_a_passing_test_would_have_got_is_exact_on_request(project):
    create_wide(project)
    project.edit("price.c", "checked(1)", "checked(2)")
    assert judge(project).status == 0
    project.edit("rate.h", "#define RATE", "#define UNUSED 1\n#define RATE")
    assert project.flakecov("run").tests["bystander"]["if_failed"] == "suspect"
    assert project.flakecov("run", "--refine-passes").tests["bystander"]["if_failed"] == "flaky"


def test_a_base_from_another_path_is_compared_all_the_same(project):
    create_wide(project)
    project.root = project.root.rename(project.root.with_name("elsewhere"))
    project.edit(*EDITS["macro"])
    project.flake.touch()
    assert_told_apart(judge(project, fresh=True))


def test_the_floor_holds_in_a_function_that_the_base_probed(project):
    options = "add_compile_options(-fsanitize=signed-integer-overflow -fno-sanitize-recover=all)\n" \
              "add_link_options(-fsanitize=signed-integer-overflow)"
    source = '__attribute__((no_sanitize("undefined")))\nint wrap(int n) {\n  return n * 31;\n}\n' \
             "int price(void) {\n  return wrap(2000000000) ? 42 : 0;\n}\nint rates[] = {1, 5};\n" \
             "int ready(void) {\n  return 1;\n}\n"
    create(project, program(options=options), files=SOURCES | {"price.c": source})
    project.edit("price.c", "31", "33")
    project.edit("price.c", "return 1;", "return 2;")
    assert judge(project).status == 0
    project.edit("price.c", '__attribute__((no_sanitize("undefined")))', "")
    project.flake.touch()
    result = judge(project, "--confirm", "never")
    assert (result.status, result.verdict("victim"), result.verdict("bystander")) == (1, "likely-flaky", "flaky")


def test_a_launcher_that_adds_a_flag_stays_in_the_command(project):
    project.write({"launch": '#!/bin/sh\nexec "$@" -DFAST\n'})
    (project.root / "launch").chmod(0o755)
    source = SOURCES["price.c"].replace("int price", "#ifdef FAST\nint price") + "#endif\n"
    create(project, program(options="set(CMAKE_C_COMPILER_LAUNCHER ${CMAKE_SOURCE_DIR}/launch)"),
           files=SOURCES | {"price.c": source})
    project.edit("price.c", "21", "22")
    project.flake.touch()
    assert_told_apart(judge(project))


def test_a_build_command_is_not_run_again_where_that_could_mend_its_order(project):
    makefile = "all: t copied made\nt: t.c {}\n\tcc -c $^ && cc $(^:.c=.o) -o t\nmade:\n\techo 1 >made\n" \
               "copied:\n\t-cp made copied\n"
    sources = {"t.c": "int f(void);\nint main(void) { return f(); }\n", ".gitignore": "t\n*.o\nmade\ncopied\n"}
    project.write(sources | {name: "int f(void) { return 0; }\n" for name in ("a.c", "b.c")})
    project.write({"Makefile": makefile.format("a.c").replace("copied made", "made copied") + "all: a.o b.o\n"})
    words = ("--build", "make", "--", "sh", "-c", "./t && cat copied")
    assert judge(project, *words).status == 0
    project.git("clean", "-qfX", "-e", "!.flakecov", "--", "t", "a.o", "b.o", "t.o", "made", "copied")
    project.write({"Makefile": makefile.format("b.c") + "all: a.o b.o\n"})
    assert judge(project, *words).status == 1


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


@pytest.mark.parametrize("linker", ["bfd", "gold", "lld", "mold"])
@pytest.mark.parametrize("compiler", ["gcc", "clang-19"])
def test_the_linker_collects_no_more_garbage_than_in_a_plain_build(project, compiler, linker):
    project.env["CC"] = compiler
    flags = "add_compile_options(-O2 -ffunction-sections -fdata-sections)\n"
    source = SOURCES["price.c"] + "int spare_table[] = {1};\nint spare_function(void) { return 7; }\n"
    create(project, program(options=f"{flags}add_link_options(-fuse-ld={linker} -Wl,--gc-sections)"),
           files=SOURCES | {"price.c": source})

    def spares():
        return project.sh("nm", ".flakecov/build/t").stdout.count(" spare_")

    assert spares() == 0
    project.edit("CMakeLists.txt", " -ffunction-sections -fdata-sections", "")
    project.edit(*EDITS["macro"])
    assert (judge(project).verdict("victim"), spares()) == ("suspect", 2)


def test_an_alias_that_a_widely_used_header_retargets(project):
    source = '#include "rate.h"\nint rates[] = {1, 5};\nint ready(void) { return 1; }\nint old(void) { return 42; }\n' \
             "int new(void) { return 0; }\nint price(void) __attribute__((alias(CHOICE)));\n"
    create(project, program() + "target_sources(l PRIVATE u0.c u1.c u2.c)\n",
           files=WIDE | {"rate.h": '#define CHOICE "old"\n', "price.c": source})
    project.edit("rate.h", "old", "new")
    assert judge(project).verdict("victim") == "suspect"
