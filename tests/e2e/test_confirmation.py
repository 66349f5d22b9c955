"""Failures that coverage alone cannot prove flaky, and the excuses that must not cover a regression."""

import pytest

from commits import BYSTANDER, EVIDENCE_ALONE, TOOL, create, judge, outcomes, shell_test
from project import FLAKECOV

ONCE = shell_test("once", "! rm $FLAKE_FILE.once")
READER = "add_test(NAME reader COMMAND sh ${CMAKE_SOURCE_DIR}/reader.sh)\n"


@pytest.mark.parametrize("path", ["ci.env", ".github/workflows/ci.yml", "tools/unread.py", "data/unread.txt"])
def test_a_path_that_no_test_read_calls_for_a_pass(project, path):
    create(project, BYSTANDER + ONCE)
    project.write({path: "new"})
    project.flake.touch()
    project.flake.with_suffix(".once").touch()
    result = judge(project)
    assert (result.status, result.verdict("bystander"), result.verdict("once")) == (1, "likely-flaky", "flaky-on-retry")
    assert outcomes(result, "bystander") == ["failed"] * 4 and path in result.tests["bystander"]["reason"]


@pytest.mark.parametrize("path", ["README", "docs/guide.md", "logo.png", "unused.c", "reader.sh"])
def test_sources_documents_and_what_a_test_read_need_no_rerun(project, path):
    create(project, BYSTANDER + READER, files={"reader.sh": "true"})
    project.write({path: "true # new"})
    project.flake.touch()
    result = judge(project)
    assert (result.status, result.verdict("bystander"), outcomes(result, "bystander")) == (0, "flaky", ["failed"])


def test_the_choices_of_confirm(project):
    create(project, BYSTANDER)
    project.flake.touch()
    assert outcomes(judge(project, "--confirm", "always"), "bystander") == ["failed"] * 4
    project.flake.unlink()
    judge(project)
    project.write({"ci.env": "new"})
    assert project.flakecov("run").tests["bystander"]["confirms_failure"]
    project.flake.touch()
    result = project.flakecov("run", "--retries", "0")
    assert (result.status, outcomes(result, "bystander")) == (1, ["failed"])
    assert project.flakecov("run", *EVIDENCE_ALONE).verdict("bystander") == "flaky"
    # That failure is now a proven flake.
    assert outcomes(project.flakecov("run", "--confirm", "always"), "bystander") == ["failed"]


def test_a_changed_setting_does_not_pass_for_a_failed_environment(project):
    create(project, shell_test("t", "test $HOST = good || ! echo Name or service not known"), HOST="good")
    project.write({"ci.env": "HOST=bad"})
    assert judge(project, "--allow", "infrastructure", HOST="bad").status == 1


def test_a_flake_does_not_hide_a_script_that_the_command_never_got_to(project):
    project.write({"Makefile": "check:\n\ttest ! -e $$FLAKE_FILE\n\tsh two.sh\n", "two.sh": "true"})
    words = (*EVIDENCE_ALONE, "--", "make", "check")
    assert judge(project, *words).status == 0
    project.write({"two.sh": "false"})
    project.flake.touch()
    assert judge(project, *words).tests["make check"]["doubt"] == "stopped-early"


def suspect_on_main(project):
    """One chance failure, in a run where the test also read the change."""
    create(project, READER, files={"reader.sh": "! rm $FLAKE_FILE\n"})
    project.write({"reader.sh": "! rm $FLAKE_FILE # edited\n"})
    project.flake.touch()
    assert judge(project).verdict("reader") == "suspect"
    project.git("checkout", "-q", "-b", "topic")


def test_a_chance_failure_on_main_does_not_block_others(project):
    suspect_on_main(project)
    project.flake.touch()
    assert judge(project).verdict("reader") == "flaky-on-retry"


@pytest.mark.parametrize("regression", ["exit 3", "exit 1"])
def test_allowing_still_failing_does_not_excuse_a_new_regression(project, regression):
    suspect_on_main(project)
    project.write({"reader.sh": regression})
    assert judge(project, "--allow", "still-failing").status == 1


def test_luck_does_not_clear_what_an_earlier_push_broke(project):
    create(project, READER, files={"reader.sh": "true"})
    project.git("checkout", "-q", "-b", "topic")
    project.write({"reader.sh": "! rm $FLAKE_FILE"})
    project.flake.touch()
    assert judge(project).verdict("reader") == "suspect"
    assert project.flakecov("run").status == 0
    project.flake.touch()
    result = judge(project)
    assert (result.status, result.verdict("reader")) == (1, "still-failing")


def test_a_change_cannot_quarantine_what_it_breaks_unless_that_is_a_proven_flake(project):
    create(project, READER, files={"reader.sh": "test ! -e $FLAKE_FILE"})
    project.git("checkout", "-q", "-b", "topic")
    project.sh(FLAKECOV, "quarantine", "add", "reader", "--reason", "flaky", "--owner", "dev").check_returncode()
    assert judge(project).status == 0
    project.write({"reader.sh": "false"})
    for verdict in ("suspect", "still-failing"):
        result = judge(project)
        assert (result.status, result.verdict("reader")) == (1, verdict) and "adds the entry" in result.output
    project.git("checkout", "-q", "main")
    project.flake.touch()
    assert judge(project).verdict("reader") == "flaky"
    project.git("checkout", "-q", "topic")
    assert judge(project).status == 0


@pytest.mark.parametrize("meddling", ["git checkout -q main", "git checkout -q main; git checkout -q topic",
                                      "echo good >data"])
def test_a_run_is_no_base_if_the_work_tree_changed_under_it(project, meddling):
    meddler = 'cd ../..; test -z "$MEDDLE" || FLAKECOV_TRACE= sh -c "$MEDDLE"'
    create(project, shell_test("meddler", meddler) + shell_test("t", "true"), files={"data": "good\n"})
    project.git("checkout", "-q", "-b", "topic")
    project.write({"data": "bad\n"})
    result = judge(project, MEDDLE=meddling)
    assert result.report["dirty"] and "This run is no base" in result.output


def test_a_tracked_file_that_was_edited_during_the_bases_build_is_a_change(project):
    mend = 'add_custom_target(mend ALL sh -c [[test -z "$MEND" || echo good >../../data]] VERBATIM)\n'
    create(project, mend + shell_test("t", "grep -q good ../../data"), files={"data": "bad\n"}, MEND="1")
    project.git("checkout", "-q", "data")
    assert judge(project).verdict("t") == "suspect"


def test_shards_with_their_own_stores_run_every_test_and_keep_it(project, tmp_path):
    names = [f"t{number}" for number in range(9)]
    create(project, "".join(shell_test(name, f"sleep 0.0{name[1]}") for name in names))
    rounds = [[set(judge(project, "--shard", f"{shard}/2", "--store", tmp_path / f"{shard}.db").tests)
               for shard in (1, 2)] for _ in range(2)]
    assert rounds[0] == rounds[1] and sorted([*rounds[0][0], *rounds[0][1]]) == names
    matrix = {"CI_NODE_INDEX": "2", "CI_NODE_TOTAL": "2"}
    assert set(project.flakecov("run", "--shard", "auto", CI_JOB_NAME="test 2/2", **matrix).tests) == rounds[0][1]
    assert sorted(project.flakecov("run", "--shard", "auto", CI_JOB_NAME="test: [gcc]", **matrix).tests) == names


ASSERTS = "#include <assert.h>\nint main(int count, char** words) {\n  assert(count > 1);\n}\n"
EXPECTS_A_LINE = {
    "command": (shell_test("t", r"./tool 2>&1 | grep 'tool\.c:3'"), {}),
    "script": (shell_test("t", "./tool 2>&1 | grep -f ../../expected"), {"expected": "tool.c:3:"}),
    "program": ("add_executable(t t.c)\nadd_test(t t)\n",
                {"t.c": '#include <stdlib.h>\nint main(void) { return !!system("./tool 2>&1 | grep tool.c:3"); }'}),
}


@pytest.mark.parametrize("place", EXPECTS_A_LINE)
def test_a_test_that_expects_the_line_of_an_assertion_is_confirmed_when_that_moves(project, place):
    test, files = EXPECTS_A_LINE[place]
    create(project, TOOL + test + BYSTANDER, files=files | {"tool.c": ASSERTS})
    project.write({"tool.c": "// A licence.\n" + ASSERTS})
    project.flake.touch()
    result = judge(project)
    assert (result.verdict("t"), result.verdict("bystander")) == ("likely-flaky", "flaky")


def test_a_test_that_names_a_deleted_document_is_confirmed(project):
    source = "#include <sys/syscall.h>\n#include <unistd.h>\n" \
             'int main(void) { return syscall(SYS_faccessat, -100, "../../guide.md", 0) != 0; }'
    create(project, "add_executable(t t.c)\nadd_test(t t)\n" + BYSTANDER, files={"t.c": source, "guide.md": ""})
    project.git("mv", "guide.md", "manual.md")
    project.flake.touch()
    result = judge(project)
    assert (result.verdict("t"), result.verdict("bystander")) == ("likely-flaky", "flaky")


CASES = """
    #include <gtest/gtest.h>
    #include <unistd.h>
    int handles;
    TEST(A, Flake) { EXPECT_NE(unlink(getenv("FLAKE_FILE")), 0); }
    TEST(B, Leak) { handles = 0; }
    int main(int count, char** words) {
      testing::InitGoogleTest(&count, words);
      const int status = RUN_ALL_TESTS();
      FILE* out = fopen("handles", "w");
      fprintf(out, "%d\\n", handles);
      if (handles && count > 1) return puts("a handle was leaked"), 1;
      return status;
    }
"""


@pytest.mark.parametrize("test, status", [("add_test(t t check)", 1), ("add_test(t t)", 0),
                                          (shell_test("t", "./t; s=$?; grep -q 0 handles && exit $s"), 1)])
def test_a_flake_does_not_hide_a_check_after_the_last_case(project, test, status):
    create(project, f"enable_language(CXX)\nadd_executable(t t.cpp)\ntarget_link_libraries(t gtest pthread)\n{test}",
           files={"t.cpp": CASES})
    project.edit("t.cpp", "handles = 0", "handles = 1")
    project.flake.touch()
    result = judge(project)
    assert (result.status, result.verdict("A.Flake")) == (status, "flaky-on-retry" if status else "flaky")


def test_two_chance_failures_at_a_commit_do_not_outlast_a_pass(project):
    project.write({"CMakeLists.txt": "project(p NONE)\nenable_testing()\n" + BYSTANDER})
    project.flake.touch()
    assert [judge(project).verdict("bystander"), project.flakecov("run").verdict("bystander")] == [
        "unknown", "still-failing"]
    project.flake.unlink()
    assert project.flakecov("run").status == 0
    project.flake.touch()
    assert judge(project).verdict("bystander") == "flaky"


def test_a_test_with_its_own_assertion_handler_is_confirmed_when_a_line_moves(project):
    create(project, "add_executable(t t.c half.c)\nadd_test(t t)", files={
        "half.c": "#include <assert.h>\nvoid half(int n) { assert(n % 2 == 0); }\n",
        "t.c": "#include <stdlib.h>\nvoid half(int);\nint main(void) { half(3); }\n"
               "void __assert_fail(const char* a, const char* b, unsigned line, const char* c) { exit(line != 2); }\n"})
    project.edit("half.c", "void", "\nvoid")
    assert judge(project).verdict("t") == "likely-flaky"


GENERATOR = '#include <stdio.h>\nint main(void) {\n  return puts("42") < 0;\n}\n'


@pytest.mark.parametrize("making, table", [
    ("add_custom_command(TARGET gen POST_BUILD COMMAND gen >${CMAKE_SOURCE_DIR}/../table)", "../../../table"),
    ('file(WRITE ${CMAKE_BINARY_DIR}/make.cmake "execute_process(COMMAND ${CMAKE_BINARY_DIR}/gen OUTPUT_FILE '
     '${CMAKE_BINARY_DIR}/table)")\nset_property(DIRECTORY PROPERTY TEST_INCLUDE_FILES ${CMAKE_BINARY_DIR}/make.cmake)',
     "table")])
def test_a_file_that_is_made_before_the_tests_and_not_compared(project, making, table):
    create(project, f"add_executable(gen gen.c)\n{making}\nadd_test(t grep -q 42 {table})\n",
           files={"gen.c": GENERATOR})
    project.edit("gen.c", "42", "43")
    for _ in range(2):
        assert project.flakecov("run").verdict("t") == "likely-flaky"
