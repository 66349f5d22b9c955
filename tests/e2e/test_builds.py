"""Build set-ups, stale objects, and changes that git does not show."""

import json
import shutil
import sqlite3
import subprocess

import pytest

import library

MAKEFILE = "shop: main.o price.o\n\t$(CC) -o $@ $^\n"


@pytest.mark.parametrize("words", [["--configure-arg=-GUnix Makefiles"], ["--preset", "ci"],
                                   ["-DCMAKE_TOOLCHAIN_FILE=clang.cmake"]])
def test_cmake_set_ups(project, words):
    preset = {"name": "ci", "generator": "Ninja", "binaryDir": "out", "cacheVariables": {"CMAKE_BUILD_TYPE": "Release"}}
    library.create(project, **{"CMakePresets.json": json.dumps({"version": 3, "configurePresets": [preset]}),
                               "clang.cmake": "set(CMAKE_C_COMPILER clang-19)\n"})
    library.record(project, *words)
    library.break_price(project)
    library.assert_told_apart(project.flakecov("run", *words))
    assert project.git("status", "--porcelain") == "M price.h"


def test_a_failed_build_and_a_project_with_no_tests(project):
    project.write({"README.md": "Nothing to build.\n"})
    project.commit()
    result = project.flakecov("run")
    assert result.status == 2 and "--build" in result.output
    library.create(project, **{"other.c": "int other(void) { return oops; }\n"})
    result = project.flakecov("run")
    assert result.status == 3 and "oops" in result.output
    project.write({"CMakeLists.txt": "cmake_minimum_required(VERSION 3.20)\nproject(shop C)\nenable_testing()\n"})
    result = project.flakecov("run")
    assert result.status == 2 and "no tests" in result.output.lower()


def test_an_unedited_line_names_the_edit_behind_it(project):
    library.create(project)
    library.record(project)
    library.break_price(project)
    assert "see `RATE` at price.h:1" in project.flakecov("run").tests["price"]["reason"]


def test_a_reverted_edit_leaves_no_probe_behind(project):
    library.create(project)
    library.record(project)
    project.edit("price.c", "n * 10", "10 * n + 0")
    project.flake.touch()
    assert project.flakecov("run", "--retries", "0").verdict("flake") == "suspect"
    project.git("checkout", "price.c")
    assert project.flakecov("run").verdict("flake") == "flaky"


def test_objects_of_a_build_that_bypassed_flakecov_are_replaced(project):
    library.create(project)
    library.record(project)
    library.break_price(project)
    assert project.sh("cmake", "--build", ".flakecov/build").returncode == 0
    library.assert_told_apart(project.flakecov("run"))


@pytest.mark.parametrize("lost", ["slots", "units", "links", "session", "base-units", "base-contents", "hashes"])
def test_lost_state_excuses_nothing(project, lost):
    library.create(project)
    library.record(project)
    library.break_price(project)
    project.flakecov("run")
    project.sh("rm", "-r", project.root / ".flakecov/build/flakecov-state" / lost).check_returncode()
    library.assert_told_apart(project.flakecov("run"))


def test_with_class_granularity_a_whole_file_counts(project):
    library.create(project)
    library.record(project)
    library.break_price(project)
    assert project.flakecov("run", "--granularity", "class").verdict("flake") == "suspect"
    library.assert_told_apart(project.flakecov("run"))


def test_a_build_folder_that_the_user_made(project):
    library.create(project)
    library.record(project)
    library.break_price(project)
    project.sh("sh", "-c", "cmake -S . -B ../own -G 'Unix Makefiles' && cmake --build ../own")
    library.assert_told_apart(project.flakecov("run", "--build-dir", "../own"))


def test_a_build_that_was_killed_half_way(project):
    library.create(project, "add_custom_command(TARGET shop PRE_LINK COMMAND sh ${CMAKE_SOURCE_DIR}/../stop.sh)")
    stop = project.root.parent / "stop.sh"
    stop.write_text("")
    library.record(project)
    library.break_price(project)
    stop.write_text("kill -KILL $PPID\n")
    assert project.flakecov("run").status == 3
    stop.write_text("")
    library.assert_told_apart(project.flakecov("run"))


def test_a_makefile_that_knows_no_headers_in_a_tree_that_holds_a_plain_build(project):
    library.create(project, Makefile=MAKEFILE)
    project.sh("make")
    for test in ("price", "flake"):
        assert not library.record(project, "--build", "make", "--", "./shop", test).report["dirty"]
    library.break_price(project)
    project.sh("make", "-B")
    assert project.flakecov("run", "--build", "make", "--", "./shop", "price").verdict("./shop price") == "suspect"
    assert project.flakecov("run", "--build", "make", "--", "./shop", "flake").verdict("./shop flake") == "flaky"


def test_a_makefile_that_names_its_compiler_by_path_never_clears(project):
    library.create(project, Makefile="CC = /usr/bin/gcc\n" + MAKEFILE)
    words = ["--build", "make", "--", "./shop", "price"]
    library.record(project, *words)
    project.edit("price.c", "n * RATE", "n")
    assert project.flakecov("run", *words).verdict("./shop price") in ("suspect", "unknown")


def test_libtool(project):
    project.write(library.SOURCES | {
        "configure.ac": "AC_INIT([shop], [1])\nAM_INIT_AUTOMAKE([foreign])\nLT_INIT\nAC_CONFIG_FILES([Makefile])\n"
                        "AC_OUTPUT\n",
        "Makefile.am": "lib_LTLIBRARIES = libshop.la\nlibshop_la_SOURCES = price.c other.c\ncheck_PROGRAMS = shop\n"
                       "shop_SOURCES = main.c\nshop_LDADD = libshop.la\nTESTS = price flake\n",
        "price": "#!/bin/sh\nexec ./shop price\n", "flake": "#!/bin/sh\nexec ./shop flake\n"})
    assert project.sh("sh", "-c", "chmod +x price flake && autoreconf -i").returncode == 0
    project.commit()
    words = ["--build", "test -f Makefile || ./configure; make", "--", "make", "check"]
    library.record(project, *words)
    library.break_price(project)
    project.write({"NEWS": "An added document is in the folder that make lists.\n"})
    project.sh("make", "check")
    library.assert_told_apart(project.flakecov("run", *words))


@pytest.mark.parametrize("file, text", [("rate.h", "#define EXTRA 1\n"),
                                        ("extra.c", "int extra(void) { return 1; }\n")])
def test_a_changed_system_library_is_not_cleared(project, tmp_path, file, text):
    system = tmp_path / "system"
    system.mkdir()
    (system / "rate.h").write_text("#define EXTRA 0\n")
    (system / "extra.c").write_text("int extra(void) { return 0; }\n")
    install = ["gcc", "-shared", "-fPIC", system / "extra.c", "-o", system / "libextra.so"]
    project.sh(*install)
    library.create(project, f"""
        add_executable(user user.c)
        target_include_directories(user SYSTEM PRIVATE {system})
        target_link_libraries(user {system}/libextra.so)
        add_test(user user)
        """, **{"user.c": "#include <rate.h>\nint extra(void);\nint main(void) { return EXTRA + extra(); }\n"})
    library.record(project)
    (system / file).write_text(text)
    project.sh(*install)
    project.flake.touch()
    result = project.flakecov("run")
    assert (result.verdict("user"), result.verdict("flake"), result.status) == ("likely-flaky", "flaky", 1)


def test_another_compiler_has_no_base(project):
    library.create(project)
    library.record(project)
    project.flake.touch()
    assert project.flakecov("run", CC="clang-19").verdict("flake") == "unknown"


def test_build_on_one_machine_and_test_on_another(project, tmp_path):
    library.create(project)
    library.record(project)
    library.break_price(project)
    assert project.flakecov("build").status == 0
    # An artifact keeps no times, and the objects stay behind.
    shutil.copytree(project.root, tmp_path / "copy", copy_function=shutil.copy, ignore=shutil.ignore_patterns("*.o"))
    shutil.rmtree(project.root)
    (tmp_path / "copy").rename(project.root)
    library.assert_told_apart(project.flakecov("test"))


def test_the_store_keeps_no_secret_of_the_build(project):
    secret = "hunter2-hunter2"
    library.create(project, """
        target_compile_definitions(shop PRIVATE KEY="$ENV{API_TOKEN}")
        file(CONFIGURE OUTPUT key.c CONTENT "char key[] = \\"$ENV{API_TOKEN}\\";")
        target_sources(shop PRIVATE ${CMAKE_BINARY_DIR}/key.c)
        """)
    library.record(project, API_TOKEN=secret)
    library.break_price(project)
    library.assert_told_apart(project.flakecov("run", API_TOKEN=secret))
    blobs = sqlite3.connect(project.root / ".flakecov/history.db").execute("SELECT data FROM blobs")
    stored = subprocess.run(["zstd", "-dc"], input=b"".join(row[0] for row in blobs), capture_output=True).stdout
    assert b"char key[]" in stored and secret.encode() not in stored


class TestATrustedBaseWithNoStore:
    GENERATOR = """
        add_executable(generate generate.c)
        add_custom_command(OUTPUT rate.h COMMAND generate > rate.h DEPENDS generate)
        target_sources(shop PRIVATE rate.h)
        target_include_directories(shop PRIVATE ${CMAKE_BINARY_DIR})
        """

    def run(self, project):
        project.flake.touch()
        return project.flakecov("run", "--base", "HEAD", "--trust-base")

    def test_sources_and_documents_are_judged_in_full(self, project):
        library.create(project, "add_library(copied price.c)\n"
                                "add_custom_command(TARGET copied POST_BUILD COMMAND cp libcopied.a copy.a)")
        library.break_price(project)
        project.write({"NOTES.txt": "A note.\n"})
        library.assert_told_apart(self.run(project))

    def test_a_changed_build_file_is_a_doubt(self, project):
        library.create(project, "target_compile_definitions(shop PRIVATE OFFER=9)")
        project.edit("price.h", "RATE 9", "RATE OFFER")
        project.commit()
        project.edit("CMakeLists.txt", "OFFER=9", "OFFER=8")
        for _ in range(2):
            result = self.run(project)
            assert result.verdict("price") == "unknown" and "CMakeLists.txt" in result.tests["price"]["reason"]

    def test_a_changed_generator_is_a_doubt(self, project):
        library.create(project, self.GENERATOR, **{
            "price.h": '#include "rate.h"\n',
            "generate.c": '#include <stdio.h>\nint main(void) { puts("#define RATE 9"); }\n'})
        project.edit("generate.c", "RATE 9", "RATE 8")
        for _ in range(2):
            assert self.run(project).verdict("price") == "unknown"

    def test_a_deleted_source_is_a_doubt(self, project):
        library.create(project, "file(GLOB more CONFIGURE_DEPENDS more/*.c)\ntarget_sources(shop PRIVATE ${more})",
                       **{"more/hook.c": "int hook;\n"})
        (project.root / "more/hook.c").unlink()
        assert self.run(project).verdict("flake") == "unknown"
