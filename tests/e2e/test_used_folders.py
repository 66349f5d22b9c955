"""A used build folder judges as a fresh one does."""

import pytest

from commits import AFTER_LINK, BYSTANDER, EVIDENCE_ALONE, MAIN, TOOL, create, judge, shell_test
from project import PLAIN_COMPILERS


def test_a_flipped_default_takes_effect_in_a_used_folder(project):
    create(project, 'option(FAST "" OFF)\nadd_test(NAME t COMMAND test ${FAST} = OFF)\n')
    project.edit("CMakeLists.txt", '"" OFF', '"" ON')
    assert judge(project).verdict("t") == "suspect"


def test_a_flipped_default_of_meson_takes_effect_in_a_used_folder(project):
    project.env |= PLAIN_COMPILERS
    project.write({"meson_options.txt": "option('mode', type: 'string', value: 'good')\n",
                   "meson.build": "project('p')\n"
                                  "test('t', find_program('test'), args: [get_option('mode'), '=', 'good'])"})
    assert judge(project).status == 0
    project.edit("meson_options.txt", "good", "bad")
    assert judge(project).verdict("t") == "suspect"


@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
def test_a_used_folder_copies_data_again_and_keeps_its_objects(project, generator):
    project.env["CMAKE_GENERATOR"] = generator
    project.write({".flakecov/build/toolchain.cmake": "", ".flakecov/.gitignore": "*"})
    create(project, AFTER_LINK.format("cp ${CMAKE_SOURCE_DIR}/data .") + shell_test("t", "grep -q good data"),
           files={"tool.c": MAIN, "data": "good"})
    built = project.root / ".flakecov/build/CMakeFiles/tool.dir/tool.c.o"
    before = built.stat().st_mtime_ns
    project.write({"data": "bad"})
    assert judge(project).verdict("t") == "suspect" and built.stat().st_mtime_ns == before
    assert (project.root / ".flakecov/build/toolchain.cmake").exists()


def test_a_test_does_not_pass_on_what_an_earlier_run_left(project):
    source = '#include <stdio.h>\nint main(void) { return !fopen("made", "w"); }\n'
    create(project, TOOL + "add_test(writer tool)\n" + shell_test("reader", "cat made"), files={"tool.c": source})
    project.edit("tool.c", "made", "other")
    assert judge(project).status == 1


GENERATOR = '#include <stdio.h>\nint main(void) { return !fopen("good", "w"); }\n'
ALWAYS = "add_custom_target(always ALL COMMAND {})\n"
RULE = "add_custom_command(OUTPUT {0} COMMAND {1})\nadd_custom_target(rule ALL DEPENDS {0})\n"

# The build's rules, the test, the files, and the one in which "good" becomes "bad".
UNDECLARED = {
    "header that makes a source": (
        "add_custom_command(OUTPUT made.c COMMAND cp ../../made.h made.c)\nadd_executable(t made.c)\n", "./t",
        {"unused.c": "", "made.h": 'int main(void) { return *"good" != 103; }'}, "made.h"),
    "script that makes a source": (
        "add_custom_command(OUTPUT made.c COMMAND sh ../../make.sh)\nadd_executable(t made.c)\n", "./t",
        {"unused.c": "", "make.sh": """echo 'int main(void) { return *"good" != 103; }' >made.c"""}, "make.sh"),
    "page copied after a link": (AFTER_LINK.format("cp ../../in.md ."), "grep good in.md",
                                 {"tool.c": MAIN, "in.md": "good"}, "in.md"),
    "library that another target copies": (
        AFTER_LINK.format("cp libl.so copy") + "add_library(l MODULE l.c)\nadd_dependencies(tool l)\n",
        "grep good copy", {"tool.c": MAIN, "l.c": 'const char word[] = "good";'}, "l.c"),
    "generator that renames its output": (TOOL + ALWAYS.format("tool"), "cat good", {"tool.c": GENERATOR}, "tool.c"),
    "generator that is no dependency": (TOOL + RULE.format("stamp", "tool COMMAND touch stamp"), "cat good",
                                        {"tool.c": GENERATOR}, "tool.c"),
}


@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
@pytest.mark.parametrize("name", UNDECLARED)
def test_a_step_runs_again_when_an_input_that_its_rule_lacks_changes(project, name, generator):
    project.env["CMAKE_GENERATOR"] = generator
    cmake, victim, files, edited = UNDECLARED[name]
    create(project, cmake + shell_test("victim", victim), files=files)
    project.edit(edited, "good", "bad")
    result = judge(project)
    assert result.verdict("victim") == "suspect", result.output
    assert "stale files" not in project.flakecov("run").output


# What a rule that names only its script runs, and the file that the test looks into. The commit turns "good" into "bad"
# in the script, in `in.txt` and in `in.h`, and deletes `good.c`.
STEPS = {
    "renames a side file": ("echo good >good", "good"),
    "names a side file after a header": ("echo good >$(cat ../../in.h)", "good"),
    "appends": ("cat ../../in.txt >>out", "out"),
    "looks for a source": ("if test -f ../../good.c; then echo good; fi >out", "out"),
    "measures a file": ("if test $(stat -c %s ../../in.txt) = 4; then echo good; fi >out", "out"),
    "asks git": ("git -C ../.. ls-files >out", "out"),
}


@pytest.mark.parametrize("name", STEPS)
def test_a_step_leaves_nothing_that_it_would_not_make_afresh(project, name):
    script, output = STEPS[name]
    rule = RULE.format("stamp", "sh ../../step.sh COMMAND touch stamp DEPENDS step.sh in.h")
    create(project, rule + shell_test("t", f"grep good {output}"),
           files={"step.sh": script, "in.txt": "good", "in.h": "good", "good.c": ""})
    edited = next((file for file in ("in.txt", "in.h") if file in script), "step.sh")
    if "git" in script or "good.c" in script:
        project.git("rm", "good.c")
    else:
        project.write({edited: (project.root / edited).read_text().replace("good", "bad")})
    assert judge(project).verdict("t") == "suspect"


@pytest.mark.parametrize("question", ["file(SIZE ${CMAKE_SOURCE_DIR}/a.c N)",
                                      "execute_process(COMMAND git rev-list --count HEAD OUTPUT_VARIABLE N"
                                      " WORKING_DIRECTORY ${CMAKE_SOURCE_DIR} OUTPUT_STRIP_TRAILING_WHITESPACE)"])
def test_a_project_that_asks_about_its_commit_is_configured_for_each(project, question):
    create(project, question + "\nadd_test(NAME t COMMAND test ${N} -lt 2)\n", files={"a.c": ""})
    project.write({"a.c": "int a;"})
    assert judge(project).verdict("t") == "suspect"


@pytest.mark.parametrize("golden", ["new", "copied"])
@pytest.mark.parametrize("command", ["run", "test"])
def test_a_second_run_does_not_pass_on_what_the_first_one_left(project, golden, command):
    script = "grep -q $(cat ../../word) {0} || {{ cp ../../word {0}; false; }}"
    create(project, "configure_file(first copied COPYONLY)\n" + shell_test("t", script.format("copied")),
           files={"first": "good", "word": "good"})
    project.write({"word": "bad"})
    project.edit("CMakeLists.txt", script.format("copied"), script.format(golden))
    assert judge(project).status == 1
    assert project.flakecov(command).status == (2 if (golden, command) == ("copied", "test") else 1)


def test_a_copy_goes_with_its_original(project):
    cmake = ALWAYS.format("${CMAKE_COMMAND} -E copy_directory ../../include stage") + shell_test("t", "cat stage/a.h")
    create(project, cmake, files={"include/a.h": ""})
    project.git("mv", "include/a.h", "include/b.h")
    assert judge(project).verdict("t") == "suspect"


@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
def test_rules_that_name_their_inputs_cost_no_second_build(project, generator):
    project.env["CMAKE_GENERATOR"] = generator
    cmake = RULE.format("copy", "cp ../../in.md copy DEPENDS in.md") + """
        enable_language(CXX)
        include(GoogleTest)
        add_executable(t t.cpp lib.c)
        target_link_libraries(t gtest gtest_main)
        gtest_discover_tests(t)
    """
    create(project, cmake, files={"in.md": "", "lib.c": "int one(void) { return 1; }\n",
                                  "t.cpp": "#include <gtest/gtest.h>\nTEST(S, A) {}\n"})
    project.edit("t.cpp", "TEST(S, A) {}", "TEST(S, A) {}\nTEST(S, B) {}")
    project.edit("lib.c", "1", "2")
    assert "stale files" not in judge(project).output
    project.write({"in.md": "new"})
    assert "stale files" not in judge(project).output


ANSWER = 'int main(void) { return *WORD != 103; }\n'
INCLUDES = '#include "word.h"\n' + ANSWER
PROGRAM = "add_executable(t t.c)\nadd_test(t t)\n"
WORD = '#define WORD "good"\n'
NESTED = "cmake_minimum_required(VERSION 3.20)\nproject(nested C)\nadd_executable(t t.c)\n"

# The build's rules, the files, and the one in which "good" becomes "bad".
UNLISTED = {
    "header that is written once": (
        "if(NOT EXISTS ${CMAKE_BINARY_DIR}/word.h)\nconfigure_file(word.in word.h)\nendif()\n"
        "include_directories(${CMAKE_BINARY_DIR})\n" + PROGRAM, {"t.c": INCLUDES, "word.in": WORD}, "word.in"),
    "file that is copied into a download": (
        "include(FetchContent)\n"
        "FetchContent_Declare(d DOWNLOAD_COMMAND cp ${CMAKE_SOURCE_DIR}/port/word.h <SOURCE_DIR>)\n"
        "FetchContent_MakeAvailable(d)\ninclude_directories(${d_SOURCE_DIR})\n" + PROGRAM,
        {"t.c": INCLUDES, "port/word.h": WORD}, "port/word.h"),
    "source of an external project": (
        "include(ExternalProject)\nadd_test(t nested/t)\n"
        'ExternalProject_Add(n SOURCE_DIR ${CMAKE_SOURCE_DIR}/n BINARY_DIR nested INSTALL_COMMAND "")\n',
        {"n/CMakeLists.txt": NESTED, "n/t.c": WORD + ANSWER}, "n/t.c"),
    "response file": ("add_compile_options(@${CMAKE_SOURCE_DIR}/flags)\n" + PROGRAM,
                      {"t.c": ANSWER, "flags": """-DWORD='"good"'"""}, "flags"),
    "specs": ("add_compile_options(-specs=${CMAKE_SOURCE_DIR}/specs)\n" + PROGRAM,
              {"t.c": ANSWER, "specs": '*cpp:\n+ -DWORD="good"\n\n'}, "specs"),
    "launcher": ("set(CMAKE_C_COMPILER_LAUNCHER sh ${CMAKE_SOURCE_DIR}/launch.sh)\n" + PROGRAM,
                 {"t.c": ANSWER, "launch.sh": """exec "$@" -DWORD='"good"'"""}, "launch.sh"),
    "embedded page": (
        PROGRAM, {"t.c": 'asm("WORD: .incbin \\"../../word.md\\"\\n.balign 8");\nextern const char WORD[];\n'
                  + ANSWER, "word.md": "good"}, "word.md"),
}


@pytest.mark.parametrize("name", UNLISTED)
def test_an_object_is_made_again_when_a_file_that_its_depfile_lacks_changes(project, name):
    cmake, files, edited = UNLISTED[name]
    create(project, cmake + BYSTANDER, files=files)
    project.edit(edited, "good", "bad")
    result = judge(project)
    assert result.status == 1 and result.tests["t"]["blocking"], result.output


def test_a_generated_header_costs_no_compile_while_it_stays_and_hides_no_other_once_it_goes(project):
    cmake = "include_directories(${CMAKE_BINARY_DIR} include)\nconfigure_file(word.in word.h)\n" + PROGRAM
    create(project, cmake, files={"t.c": INCLUDES, "word.in": WORD, "include/word.h": WORD.replace("good", "bad")})
    built = project.root / ".flakecov/build/CMakeFiles/t.dir/t.c.o"
    before = built.stat().st_mtime_ns
    project.edit("CMakeLists.txt", "add_test", "# a comment\nadd_test")
    assert judge(project).status == 0 and built.stat().st_mtime_ns == before
    project.edit("CMakeLists.txt", "configure_file(word.in word.h)", "")
    assert judge(project).verdict("t") == "suspect"


def test_a_sanitizers_ignore_list_is_a_flag(project):
    flags = "-fsanitize=signed-integer-overflow -fsanitize-trap=all -fsanitize-ignorelist=${CMAKE_SOURCE_DIR}/ignored"
    project.env["CC"] = "clang-19"
    create(project, f"add_compile_options({flags})\n" + PROGRAM,
           files={"t.c": "int main(int count, char** words) { return (count + 2147483647) & 0; }",
                  "ignored": "fun:main"})
    project.write({"ignored": "fun:other"})
    assert judge(project, *EVIDENCE_ALONE).verdict("t") == "suspect"


def test_a_newly_generated_header_hides_the_one_that_an_object_used(project):
    create(project, "include_directories(${CMAKE_BINARY_DIR} include)\n" + PROGRAM,
           files={"t.c": INCLUDES, "word.in": WORD.replace("good", "bad"), "include/word.h": WORD})
    project.edit("CMakeLists.txt", "add_test", "configure_file(word.in word.h)\nadd_test")
    assert judge(project).verdict("t") == "suspect"


@pytest.mark.parametrize("variable, cmake", [
    ("CPATH", ""), ("FOLDER", 'set(folder $ENV{FOLDER} CACHE PATH "")\ninclude_directories(${folder})\n')])
def test_a_variable_that_a_changed_script_sets_takes_effect(project, variable, cmake):
    files = {"t.c": INCLUDES, "good/word.h": WORD, "bad/word.h": WORD.replace("good", "bad"),
             "ci.env": f"{variable}=good"}
    create(project, cmake + PROGRAM, files=files, **{variable: str(project.root / "good"), "JOB": "1"})
    built = project.root / ".flakecov/build/CMakeFiles/t.dir/t.c.o"
    before = built.stat().st_mtime_ns
    project.write({"other.env": "A=1"})
    assert judge(project, **{variable: str(project.root / "good"), "JOB": "2"}).status == 0
    assert built.stat().st_mtime_ns == before
    project.edit("ci.env", "good", "bad")
    assert judge(project, **{variable: str(project.root / "bad"), "JOB": "3"}).tests["t"]["blocking"]


def test_a_script_that_configuring_can_no_longer_run(project):
    project.write({"make.sh": "#!/bin/sh\ntouch made\n"})
    (project.root / "make.sh").chmod(0o755)
    create(project, "execute_process(COMMAND ../../make.sh WORKING_DIRECTORY ${CMAKE_BINARY_DIR})\n"
           + shell_test("t", "cat made"))
    (project.root / "make.sh").chmod(0o644)
    assert judge(project).verdict("t") == "suspect"


def test_a_program_is_linked_again_when_an_included_linker_script_changes(project):
    cmake = """add_executable(t t.c)
        target_compile_options(t PRIVATE -fno-pie)
        target_link_options(t PRIVATE -no-pie -L${CMAKE_SOURCE_DIR} ${CMAKE_SOURCE_DIR}/main.ld)
        add_test(t t)"""
    create(project, cmake, files={"main.ld": "INCLUDE answer.ld", "answer.ld": "answer = 42;",
                                  "t.c": "extern char answer[]; int main(void) { return (long)answer != 42; }"})
    project.edit("answer.ld", "42", "43")
    assert judge(project, *EVIDENCE_ALONE).verdict("t") == "suspect"


def test_a_build_that_mends_itself_by_running_again_still_blocks(project):
    make, copy = "echo good >made\n", "cp made staged || true\n"
    create(project, ALWAYS.format("sh ../../stage.sh") + "add_executable(tool tool.c table.c)\n"
           + shell_test("t", "cat staged"),
           files={"stage.sh": make + copy, "table.c": "int table[] = {1};",
                  "tool.c": "extern int table[]; int main(void) { return table[0]; }"})
    project.write({"stage.sh": copy + make, "table.c": "int table[] = {2};"})
    assert judge(project).status == 1
    project.write({"README": ""})
    assert judge(project).status == 1


def test_meson_links_a_host_again_when_its_library_ceases_to_need_it(project):
    project.env |= PLAIN_COMPILERS
    project.write({"core.c": "int host(void);\nint start(void) {\n  return host();\n}\n",
                   "plug.c": "int host(void);\nint plug(void) { return host(); }\n",
                   "t.c": "#include <dlfcn.h>\nint start(void);\nint host(void) { return 0; }\n"
                          "int main(int c, char** v) { return c < 2 ? start() : !dlopen(v[1], RTLD_NOW); }\n",
                   "meson.build": """
                       project('p', 'c', default_options: ['b_lundef=false'])
                       t = executable('t', 't.c', link_with: shared_library('core', 'core.c'))
                       test('plug', t, args: shared_module('plug', 'plug.c'))
                   """})
    assert judge(project).status == 0
    project.edit("core.c", "return host()", "return 0")
    assert judge(project).status == 1
