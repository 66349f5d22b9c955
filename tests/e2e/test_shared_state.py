"""Changes that reach a test out of the watcher's sight, or through what it shares with other processes."""

import os
import subprocess

import pytest

from commits import BYSTANDER, EVIDENCE_ALONE, create, judge, outcomes, shell_test

PEER = r"""
    #include <stddef.h>
    #include <string.h>
    #include <sys/socket.h>
    #include <sys/un.h>
    #include <unistd.h>
    static char answer(void) {
      return 'y';
    }
    int main(int count, char** words) {
      struct sockaddr_un address = {AF_UNIX, ""};
      char reply = 0, role = words[count - 1][0];
      int own = socket(AF_UNIX, SOCK_STREAM, 0);
      strncpy(address.sun_path + 1, words[1], 100);
      if (role == 'a')
        return connect(own, (void*)&address, sizeof address) || read(own, &reply, 1) != 1 || reply != 'y';
      if (bind(own, (void*)&address, sizeof address) || listen(own, 1)) return 1;
      if (role == 'h') return usleep(700000);
      if (role == 'd' && daemon(1, 0)) return 1;
      alarm(20);
      if (write(1, "\n", 1) != 1) return 1;
      do {
        int client = accept(own, NULL, NULL);
        reply = answer();
        if (role == 'd') close(own);
        if (write(client, &reply, 1) != 1) return 1;
      } while (role == 's');
    }
"""
PEERS = "add_executable(peer peer.c)\n"


def test_a_changed_file_that_the_c_library_opens_is_a_doubt_for_that_test_alone(project):
    reads_zone = "add_test(NAME victim COMMAND sh -c \"test $(TZ=:${CMAKE_SOURCE_DIR}/zone date +%Z) = UTC\")\n"
    (project.root / "zone").write_bytes(open("/usr/share/zoneinfo/UTC", "rb").read())
    create(project, reads_zone + BYSTANDER)
    (project.root / "zone").write_bytes(open("/usr/share/zoneinfo/Asia/Tokyo", "rb").read())
    project.flake.touch()
    result = judge(project, *EVIDENCE_ALONE)
    assert (result.tests["victim"]["doubt"], result.verdict("bystander")) == ("unseen-read", "flaky"), result.output


def test_a_test_that_asks_git_meets_the_change(project):
    create(project, 'add_test(NAME t COMMAND sh -c "! git -C ${CMAKE_SOURCE_DIR} ls-files | grep [.]md")\n')
    project.write({"stray.md": ""})
    assert judge(project).verdict("t") == "likely-flaky"


def test_a_server_that_an_earlier_test_started(project):
    tests = shell_test("start", f"./peer {project.root} daemon") + shell_test("victim", f"./peer {project.root} ask")
    create(project, PEERS + tests + BYSTANDER, files={"peer.c": PEER})
    project.edit("peer.c", "return 'y'", "return 'n'")
    project.flake.touch()
    result = judge(project)
    assert (result.verdict("victim"), result.verdict("bystander")) == ("likely-flaky", "flaky"), result.output
    assert f"shares socket @{project.root}"[:100] in result.tests["victim"]["reason"]
    assert "with the test start" in result.tests["victim"]["reason"]


@pytest.mark.parametrize("regression, options, bystander", [
    ("return 'n'", EVIDENCE_ALONE, "flaky"), ("static int calls; return calls++ ? 'y' : 'n'", (), "likely-flaky")])
def test_a_server_that_was_started_before_flakecov(project, regression, options, bystander):
    def job():
        project.commit()
        assert project.flakecov("build").status == 0
        program = project.root / ".flakecov/build/peer"
        server = subprocess.Popen([program, project.root, "serve"], stdout=subprocess.PIPE)
        server.stdout.readline()
        result = project.flakecov("test", *options)
        server.kill()
        server.wait()
        return result

    head = "cmake_minimum_required(VERSION 3.20)\nproject(p C)\nenable_testing()\n"
    project.write({"CMakeLists.txt": head + PEERS + shell_test("victim", f"./peer {project.root} ask") + BYSTANDER,
                   "peer.c": PEER})
    assert job().status == 0
    project.edit("peer.c", "return 'y'", regression)
    project.flake.touch()
    result = job()
    assert (result.verdict("victim"), result.verdict("bystander")) == ("likely-flaky", bystander), result.output


@pytest.mark.parametrize("victim, added", [
    ("echo v >x; until test -e done; do test -e ../../new || break; sleep 0.05; done; grep -q v x",
     "until test -e x; do sleep 0.05; done; echo o >x; touch done"),
    ("test ! -e ../../new || sleep 0.3; ./peer {0} hold", "./peer {0} hold")], ids=["file", "address"])
def test_a_new_test_that_collides_with_an_old_one(project, victim, added):
    create(project, PEERS + shell_test("victim", victim.format(project.root)), "-j2", files={"peer.c": PEER})
    project.write({"CMakeLists.txt": (project.root / "CMakeLists.txt").read_text()
                   + shell_test("added", added.format(project.root)), "new": ""})
    result = judge(project, "-j2", *EVIDENCE_ALONE, fresh=True)
    details = [change["detail"] for change in result.tests["victim"]["changes"]]
    assert result.verdict("victim") == "suspect" and any("the new test added used" in it for it in details)


def test_a_test_that_finds_a_file_as_at_the_base_is_not_linked_to_its_writer(project):
    writer = "add_test(NAME writer COMMAND sh ${CMAKE_SOURCE_DIR}/write.sh)\n"
    create(project, writer + shell_test("reader", "grep -q . made && test ! -e $FLAKE_FILE"),
           files={"write.sh": "echo one >made\n"})
    project.flake.touch()
    project.write({"write.sh": "printf 'one\\n' >made\n"})
    assert project.flakecov("run").verdict("reader") == "flaky"
    project.write({"write.sh": "echo two >made\n"})
    reader = project.flakecov("run").tests["reader"]
    assert reader["verdict"] == "likely-flaky" and "shares made with the test writer" in reader["reason"]


@pytest.mark.parametrize("before, after, victim", [
    ("mkdir d", "mkdir d; echo >d/log", "rmdir d"),
    ("mkdir d", "mkdir d; echo >d/log", "mkdir -p new; mv -T new d"),
    ("(umask 77; mkdir d)", "mkdir d", "test $(stat -c %a d) = 700"),
    ("mkdir d", "(umask 77; mkdir d)", "test $(stat -c %a d) != 700"),
    ("echo >f; touch -d @5 f", "echo >f", "test $(stat -c %Y f) = 5"),
    ("echo >f; ln f g", "echo >f; cp f g", "test f -ef g")])
def test_a_writer_that_alters_more_than_contents(project, before, after, victim):
    create(project, shell_test("writer", "sh ../../write.sh") + shell_test("victim", victim),
           files={"write.sh": before})
    project.write({"write.sh": after})
    assert judge(project, fresh=True).verdict("victim") == "likely-flaky"


def test_a_retry_does_not_pass_on_what_a_later_test_told_a_server(project):
    def job(*requests):
        server = subprocess.Popen([project.root.parent / "peer", project.root, "serve"], stdout=subprocess.PIPE)
        server.stdout.readline()
        for request in requests:
            project.sh("sh", "-c", request)
        result = judge(project)
        server.kill()
        server.wait()
        return result

    ask = f"{project.root.parent}/peer {project.root} ask"
    head = "cmake_minimum_required(VERSION 3.20)\nproject(p NONE)\nenable_testing()\n"
    project.write({"CMakeLists.txt": head + shell_test("victim", ask) + shell_test("later", ask), "ci.sh": ask,
                   "peer.c": PEER.replace("return 'y'", "static int calls; return calls++ ? 'y' : 'n'")})
    project.sh("cc", "-o", "../peer", "peer.c").check_returncode()
    assert job(ask).status == 0
    project.write({"ci.sh": ""})
    result = job()
    assert result.status == 1 and "which clears nothing" in result.output, result.output


def test_tests_that_change_places(project):
    tests = [shell_test("writer", "echo >made"), shell_test("victim", "cat made")]
    create(project, "".join(tests))
    project.edit("CMakeLists.txt", "".join(tests), "".join(reversed(tests)))
    result = judge(project, *EVIDENCE_ALONE, fresh=True)
    assert (result.status, outcomes(result, "victim")) == (1, ["failed", "failed"]), result.output
    assert (project.root / ".flakecov/build/made").exists()


@pytest.mark.parametrize("regression, attempts", [
    ("echo >cache/x; ok=$?; mkdir -p cache; exit $ok", ["failed"] * 2),
    ("grep -q used state; ok=$?; echo used >state; exit $ok", ["failed"])], ids=["made", "overwritten"])
def test_a_retry_does_not_pass_on_what_the_first_attempt_left(project, regression, attempts):
    create(project, "file(WRITE ${CMAKE_BINARY_DIR}/state new)\nadd_test(NAME t COMMAND sh ${CMAKE_SOURCE_DIR}/t.sh)\n",
           files={"t.sh": "true"})
    project.write({"t.sh": regression})
    result = judge(project, "--retries", "1")
    assert (result.verdict("t"), outcomes(result, "t")) == ("suspect", attempts), result.output


def test_a_flake_that_rewrites_its_own_files_passes_on_a_retry(project):
    script = "rm -f out; mkdir -p folder; echo >>log; echo >out; cat out log; ! rm $FLAKE_FILE"
    create(project, shell_test("t", script))
    project.flake.touch()
    result = judge(project, "--confirm", "always", fresh=True)
    assert result.verdict("t") == "flaky-on-retry", result.output


def test_pythons_importer_does_not_read_a_folder_but_a_script_that_lists_it_does(project):
    tests = "".join(f"add_test(NAME {name} COMMAND /usr/bin/python3 ${{CMAKE_SOURCE_DIR}}/{name}.py)\n"
                    for name in ("imports", "lists"))
    create(project, tests, files={
        "imports.py": "import json, os\nassert not os.path.exists(os.environ['FLAKE_FILE'])\n",
        "lists.py": "import json, os\nassert 'README' not in os.listdir(os.path.dirname(__file__))\n"})
    project.write({"README": ""})
    project.flake.touch()
    result = judge(project)
    assert (result.verdict("imports"), result.verdict("lists")) == ("flaky", "suspect")


def test_a_test_that_cannot_bear_tracing_runs_untraced_and_is_never_flaky(project):
    source = """
        #include <stdlib.h>
        #include <sys/resource.h>
        #include <unistd.h>
        int main(void) {
          struct rlimit limit = {48 << 20, 48 << 20};
          setrlimit(RLIMIT_AS, &limit);
          void* volatile block = malloc(4 << 20);
          return !block || !access(getenv("FLAKE_FILE"), F_OK);
        }
    """
    base = create(project, "add_executable(t t.c)\nadd_test(t t)\n", files={"t.c": source})
    assert "t cannot bear tracing" in base.output
    project.flake.touch()
    result = judge(project)
    assert (result.status, result.tests["t"]["doubt"]) == (1, "untraced")


def test_a_case_that_is_skipped_after_a_flake_is_run(project):
    project.write({"CMakeLists.txt": """
        cmake_minimum_required(VERSION 3.20)
        project(p C CXX)
        enable_testing()
        add_executable(t t.cpp lib.c)
        target_link_libraries(t gtest)
        add_test(t t)
    """, "lib.c": "int answer(void) {\n  return 42;\n}\n", "t.cpp": """
        #include <gtest/gtest.h>
        extern "C" int answer();
        TEST(S, Flakes) { EXPECT_NE(access(getenv("FLAKE_FILE"), F_OK), 0); }
        TEST(S, Regresses) { EXPECT_EQ(answer(), 42); }
        int main(int count, char** words) {
          testing::InitGoogleTest(&count, words);
          GTEST_FLAG_SET(fail_fast, true);
          return RUN_ALL_TESTS();
        }
    """})
    assert judge(project).status == 0
    project.edit("lib.c", "42", "43")
    project.flake.touch()
    result = judge(project, "--retries", "0")
    assert (result.verdict("S.Flakes"), result.verdict("S.Regresses")) == ("flaky", "suspect"), result.output


def socket_tests(project, between="", properties=""):
    """Two tests that hold one socket for a second."""
    serve = ("import os, socket, time\n"
             f"path = '{project.root.parent}/s'\n"
             "socket.socket(socket.AF_UNIX).bind(path)\ntime.sleep(1)\nos.remove(path)")
    test = "add_test(NAME {} COMMAND /usr/bin/python3 -S ${{CMAKE_SOURCE_DIR}}/serve.py)\n"
    create(project, test.format("a") + between + test.format("b") + properties, "-j2",
           files={"serve.py": serve, "lint.sh": "sleep 2"})


def test_a_collision_that_has_blocked_is_not_cleared_by_the_next_commit(project):
    lock = "set_tests_properties(a b PROPERTIES RESOURCE_LOCK socket)\n"
    socket_tests(project, properties=lock)
    project.edit("CMakeLists.txt", lock, "")
    assert judge(project, "-j2").status == 1
    project.write({"README.md": ""})
    assert judge(project, "-j2").status == 1


@pytest.mark.parametrize("edit", [("lint.sh", "sleep 2", "true"), ("CMakeLists.txt", "add_test(NAME lint", "#")])
def test_a_collision_is_retried_among_the_tests_that_led_to_it(project, edit):
    socket_tests(project, between="add_test(NAME lint COMMAND sh ${CMAKE_SOURCE_DIR}/lint.sh)\n")
    project.edit(*edit)
    result = judge(project, "-j2")
    assert (result.status, {test["verdict"] for test in result.tests.values()}) == (1, {None, "likely-flaky"})


@pytest.mark.parametrize("reader", [shell_test("reader", "ls out | grep csv"), "add_test(reader static)\n"])
def test_a_retry_does_not_pass_on_a_later_tests_file_that_it_finds_without_a_trace(project, reader):
    writer = shell_test("writer", "echo >out/a.csv")
    head = "file(MAKE_DIRECTORY ${CMAKE_BINARY_DIR}/out)\nadd_executable(static t.c)\n" \
           "target_link_options(static PRIVATE -static)\n"
    source = '#include <stdio.h>\nint main(void) { return !fopen("out/a.csv", "r"); }'
    create(project, head + writer + reader, files={"t.c": source})
    project.edit("CMakeLists.txt", writer + reader, reader + writer)
    assert judge(project).status == 1


def test_a_flaky_crash_does_not_part_a_case_from_the_changed_one_that_breaks_it(project):
    create(project, "enable_language(CXX)\nadd_executable(t t.cpp)\ntarget_link_libraries(t gtest gtest_main pthread)\n"
                    "add_test(t t)", files={"t.cpp": """
        #include <gtest/gtest.h>
        int mode;
        TEST(S, Spoiler) { mode = 0; }
        TEST(S, Flake) { if (!unlink(getenv("FLAKE_FILE"))) abort(); }
        TEST(S, Victim) { EXPECT_EQ(mode, 0); }
    """})
    project.edit("t.cpp", "mode = 0", "mode = 1")
    project.flake.touch()
    result = judge(project)
    assert (result.status, result.verdict("S.Victim")) == (1, "likely-flaky")


@pytest.mark.parametrize("take, wish", [
    ("flock(fd, LOCK_EX)", "flock(fd, LOCK_EX | LOCK_NB)"),
    ("fcntl(fd, F_OFD_SETLK, &(struct flock){F_RDLCK})", "fcntl(fd, F_OFD_SETLK, &(struct flock){F_WRLCK})")])
def test_a_lock_that_a_changed_test_leaves_held_reaches_the_next(project, take, wish):
    head = "#define _GNU_SOURCE\n#include <sys/file.h>\n#include <unistd.h>\nint main(void) {\n"
    holder = f'{head}  int fd = open("db", O_RDONLY);\n  {take};\n  close(fd);\n' \
             "  if (!fork()) { close(1); close(2); sleep(3); }\n}\n"
    create(project, 'file(TOUCH ${CMAKE_BINARY_DIR}/db)\nadd_executable(a a.c)\nadd_executable(b b.c)\n'
                    "add_test(a a)\nadd_test(b b)\n",
           files={"a.c": holder, "b.c": f'{head}  int fd = open("db", O_RDWR);\n  return {wish} != 0;\n}}\n'})
    project.edit("a.c", "  close(fd);\n", "")
    assert judge(project, "--retries", "0").verdict("b") in ("suspect", "likely-flaky")


UNSEEN_READER = """
    #include <fcntl.h>
    #include <sys/syscall.h>
    #include <unistd.h>
    int main(void) {
      char byte = 0;
      usleep(30000);
      return read(syscall(SYS_openat, AT_FDCWD, "made", O_RDONLY), &byte, 1) != 1 || byte != '1';
    }
"""
WRITER = '#include <stdio.h>\nint main(void) {\n  return fputs("1", fopen("made", "w")) < 0;\n}\n'


@pytest.mark.parametrize("edit", [("w.c", '"1"', '"2"'),
                                  ("CMakeLists.txt", "add_test(w w)\nadd_test(r r)", "add_test(r r)\nadd_test(w w)")])
def test_another_tests_file_that_is_read_out_of_sight(project, edit):
    create(project, "add_executable(w w.c)\nadd_executable(r r.c)\nadd_test(w w)\nadd_test(r r)\n",
           files={"w.c": WRITER, "r.c": UNSEEN_READER})
    if os.statvfs(project.root).f_flag & os.ST_NOATIME and edit[0] == "w.c":
        pytest.skip("this file system keeps no times of access")
    project.edit(*edit)
    result = judge(project)
    assert (result.status, result.verdict("r")) == (1, "likely-flaky")


def test_an_extended_attribute_that_a_changed_test_sets(project):
    head = "#include <sys/xattr.h>\nint main(void) {\n  char value = 0;\n"
    try:
        os.setxattr(project.root, "user.try", b"")
    except OSError:
        pytest.skip("this file system has no extended attributes")
    create(project, "file(TOUCH ${CMAKE_BINARY_DIR}/f)\nadd_executable(w w.c)\nadd_executable(r r.c)\n"
                    "add_test(w w)\nadd_test(r r)\n",
           files={"w.c": head + '  return setxattr("f", "user.a", "1", 1, 0);\n}\n',
                  "r.c": head + '  return getxattr("f", "user.a", &value, 1) != 1 || value != 49;\n}\n'})
    project.edit("w.c", '"1"', '"2"')
    assert judge(project, fresh=True).verdict("r") == "likely-flaky"


@pytest.mark.parametrize("old, new", [('"1"', '"2"'), ('remove("lock");', "")])
def test_what_a_changed_static_program_leaves_reaches_the_next_test(project, old, new):
    writer = WRITER.replace("  return", '  fclose(fopen("lock", "w"));\n  remove("lock");\n  return')
    reader = '#include <stdio.h>\nint main(void) {\n  int locked = !fopen("lock", "wx");\n  remove("lock");\n' \
             '  return locked || getc(fopen("made", "r")) != 49;\n}\n'
    create(project, "add_executable(w w.c)\ntarget_link_options(w PRIVATE -static)\nadd_executable(r r.c)\n"
                    "add_test(w w)\nadd_test(r r)\n", files={"w.c": writer, "r.c": reader})
    project.edit("w.c", old, new)
    result = judge(project)
    assert (result.status, result.verdict("r")) == (1, "likely-flaky")
