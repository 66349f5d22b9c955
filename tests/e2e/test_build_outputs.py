"""All that a build leaves is compared with the base's."""

import pytest

from commits import AFTER_LINK, BYSTANDER, EVIDENCE_ALONE, MAIN, TOOL, create, judge, shell_test

SETTING = '__attribute__((section(".setting"))) volatile char setting; int main(void) { return setting != 97; }\n'

# What the build does, what the victim does, and the edit to the former.
CHANGES = {
    "program renamed": (TOOL + "set_target_properties(tool PROPERTIES OUTPUT_NAME old)\n", "./old", " old", " new"),
    "link to a program": (AFTER_LINK.format("ln -sf tool alias"), "./alias", "tool alias", "tool other"),
    "copy of a program": (AFTER_LINK.format("cp tool copy"), "./copy", "tool copy", "tool other"),
    "folder": ("file(MAKE_DIRECTORY ${CMAKE_BINARY_DIR}/out)\n", "echo >out/x", "}/out", "}/other"),
    "mode": ("execute_process(COMMAND sh -c [[touch key; chmod 600 key]] WORKING_DIRECTORY ${CMAKE_BINARY_DIR})\n",
             "test $(stat -c %a key) = 600", "chmod 600", "chmod 640"),
    "data named as an archive": ("file(WRITE ${CMAKE_BINARY_DIR}/x.a yes)\n", "grep -q y x.a", "yes", "no"),
    "data named as a depfile": ("file(WRITE ${CMAKE_BINARY_DIR}/x.d yes)\n", "grep -q y x.d", "yes", "no"),
    "data in Testing": ("file(WRITE ${CMAKE_BINARY_DIR}/Testing/x yes)\n", "grep -q y Testing/x", "yes", "no"),
    "data named Makefile": ("file(WRITE ${CMAKE_BINARY_DIR}/d/Makefile yes)\n", "grep -q y d/Makefile", "yes", "no"),
    "bytes appended": (AFTER_LINK.format("sh -c [[echo yes >>tool]] VERBATIM"), "tail -c4 tool | grep -q y",
                       "yes", "no"),
    "run path": (TOOL + "target_link_options(tool PRIVATE -Wl,-z,now,-rpath,/opt/one)\n", "./tool && grep -q /one tool",
                 "opt/one", "opt/two"),
}


@pytest.mark.parametrize("fresh", [True, False])
@pytest.mark.parametrize("name", CHANGES)
def test_a_changed_output_reaches_only_the_tests_that_use_it(project, name, fresh):
    cmake, victim, old, new = CHANGES[name]
    create(project, cmake + shell_test("victim", victim) + BYSTANDER, files={"tool.c": MAIN} if TOOL in cmake else {})
    project.edit("CMakeLists.txt", old, new)
    project.flake.touch()
    result = judge(project, *EVIDENCE_ALONE, fresh=fresh)
    assert (result.verdict("victim"), result.verdict("bystander")) == ("suspect", "flaky"), result.output


def test_only_another_edit_after_the_link_is_a_change(project):
    edit = "objcopy --strip-all --update-section .setting=${CMAKE_SOURCE_DIR}/setting tool"
    create(project, AFTER_LINK.format(edit) + shell_test("t", "./tool && test ! -e $FLAKE_FILE"),
           files={"tool.c": SETTING + "int unused(void) {\n  return 1;\n}\n", "setting": "a"})
    project.edit("tool.c", "return 1", "return 2")
    project.flake.touch()
    assert project.flakecov("run").verdict("t") == "flaky"
    project.flake.unlink()
    project.write({"setting": "b"})
    assert judge(project, *EVIDENCE_ALONE, fresh=True).verdict("t") == "suspect"


def test_an_empty_folder_that_make_leaves_in_the_work_tree(project):
    project.write({"Makefile": "all:\n\tmkdir -p out\n"})
    words = (*EVIDENCE_ALONE, "--build", "make", "--", "sh", "-c", "cd out")
    assert judge(project, *words).status == 0
    project.edit("Makefile", "out", "other")
    (project.root / "out").rmdir()
    assert [test["verdict"] for test in judge(project, *words).tests.values()] == ["suspect"]


def test_a_cache_that_the_user_made_or_altered_is_kept(project, tmp_path):
    create(project, BYSTANDER, "--build-dir", tmp_path / "altered")
    for name in ("made", "altered"):
        project.sh("cmake", "-B", tmp_path / name, "-DOWN=42").check_returncode()
        for number in range(2):
            project.write({"CMakeLists.txt": (project.root / "CMakeLists.txt").read_text() + "# more\n"})
            assert judge(project, "--build-dir", tmp_path / name, f"-DOTHER={number}").status == 0
        assert "OWN:UNINITIALIZED=42" in (tmp_path / name / "CMakeCache.txt").read_text()


def test_the_users_own_hooks_run_whether_a_preset_or_an_option_names_them(project):
    presets = """{"version": 3, "configurePresets": [{"name": "ci", "generator": "Ninja",
        "cacheVariables": {"CMAKE_PROJECT_INCLUDE_BEFORE": "${sourceDir}/a.cmake;${sourceDir}/b.cmake"}}]}"""
    files = {"CMakePresets.json": presets, "a.cmake": "set(A 1)\n", "b.cmake": "set(B 2)\n"}
    create(project, "add_test(NAME t COMMAND test x${A}${B} = x12)\n", "--preset", "ci", files=files)
    assert project.flakecov("run", "-DCMAKE_PROJECT_INCLUDE_BEFORE=a.cmake;b.cmake").status == 0


def test_the_build_leaves_a_tree_whose_globs_would_find_it(project, tmp_path):
    project.env["XDG_CACHE_HOME"] = str(tmp_path / "cache")
    cmake = "file(GLOB_RECURSE sources *.c)\nadd_executable(t ${sources})\nadd_test(t t)\n"
    assert "the build moves to" in create(project, cmake, files={"t.c": MAIN}).output
    project.sh("sh", "-c", f"cmake -B {tmp_path}/plain && cmake --build {tmp_path}/plain").check_returncode()
    project.edit("t.c", "return 0", "return 1")
    assert judge(project).verdict("t") == "suspect"


def test_a_file_that_a_test_made_carries_the_change_into_the_next_run(project):
    project.write({"Makefile": "check: data\n\tgrep -q good data\ndata: data.in\n\tcp data.in data\n",
                   "data.in": "good", ".gitignore": "data\n"})
    create(project, "add_test(t make -C ${CMAKE_SOURCE_DIR} check)\n")
    (project.root / "data").unlink()
    project.write({"data.in": "bad"})
    assert project.flakecov("run").verdict("t") == "suspect"
    again = judge(project, *EVIDENCE_ALONE)
    assert again.status == 1 and "wrote it in an earlier run" in again.tests["t"]["changes"][0]["detail"]


def test_a_temporary_file_that_an_earlier_run_left_does_not_reach_its_writer(project, tmp_path):
    source = f"""
        #include <stdlib.h>
        #include <unistd.h>
        int main(void) {{
          char name[] = "{tmp_path}/XXXXXX";
          if (!access(getenv("FLAKE_FILE"), F_OK)) return 1;
          return mkstemp(name) < 0;
        }}
    """
    create(project, "add_executable(t t.c)\nadd_test(t t)\n", files={"t.c": source})
    project.edit("t.c", "< 0", "< 1")
    assert judge(project).status == 0
    project.flake.touch()
    assert project.flakecov("run", "--base", "HEAD~").verdict("t") == "flaky"


@pytest.mark.parametrize("header", ['"ui.h"', "<stdio.h>"])
def test_a_test_that_reads_the_builds_list_of_includes(project, header):
    layering = shell_test("layering", "! ninja -t deps | grep -e ui.h -e stdio.h")
    create(project, "add_library(core core.c)\n" + layering, files={"core.c": "int core;\n", "ui.h": ""})
    project.edit("core.c", "int", f"#include {header}\nint")
    assert judge(project).verdict("layering") == "likely-flaky"


def test_a_new_case_that_ctest_discovers_costs_the_others_no_retry(project):
    source = '#include <gtest/gtest.h>\nTEST(S, Old) { EXPECT_TRUE(access(getenv("FLAKE_FILE"), F_OK)); }\n'
    create(project, "enable_language(CXX)\ninclude(GoogleTest)\nadd_executable(t t.cpp)\n"
                    "target_link_libraries(t gtest gtest_main pthread)\ngtest_discover_tests(t)\n",
           files={"t.cpp": source})
    project.write({"t.cpp": source + "TEST(S, New) {}\n"})
    project.flake.touch()
    assert judge(project).verdict("S.Old") == "flaky"


@pytest.mark.parametrize("old, new", [("width", "breadth"), ("tool 1.0", "tool-1.0")])
def test_a_test_that_reads_debug_information_or_unused_data(project, old, new):
    source = 'struct s { int width; } one;\nstatic const char id[] __attribute__((used)) = "tool 1.0";\n' + MAIN
    check = shell_test("check", f'grep -qa "{old}" tool && ! grep -qa "{new}" tool')
    create(project, TOOL + "target_compile_options(tool PRIVATE -g)\n" + check, files={"tool.c": source})
    project.edit("tool.c", old, new)
    assert judge(project).verdict("check") == "likely-flaky"
