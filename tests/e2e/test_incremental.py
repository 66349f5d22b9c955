"""What a build folder keeps from one commit to the next, and that none of it can excuse a failure."""

import pytest

import library

LOG_CONFIGURING = 'file(APPEND "${CMAKE_BINARY_DIR}/../../../configured" "x")\n'


def price_object(project):
    return project.root / ".flakecov/build/CMakeFiles/shop.dir/price.c.o"


@pytest.fixture
def probed(project):
    """A project whose last commit changed a line that the test `flake` runs."""
    library.create(project, LOG_CONFIGURING)
    library.record(project)
    project.edit("price.c", "n * 10", "n * 9 + 1")
    project.commit()
    assert library.record(project).tests["flake"]["changes"]
    project.flake.touch()
    return project


def test_probes_of_the_last_commit_stay_and_count_for_nothing(probed):
    built = price_object(probed).stat().st_mtime_ns
    for number in (2, 3):
        probed.edit("other.c", f"return {number - 1}", f"return {number}")
        probed.commit()
        result = probed.flakecov("run")
        assert (result.verdict("flake"), result.tests["flake"]["changes"]) == ("flaky", [])
        probed.flake.unlink()
        library.record(probed)
        probed.flake.touch()
    assert price_object(probed).stat().st_mtime_ns == built


def test_a_kept_object_gets_the_probes_of_a_later_change(probed):
    probed.edit("other.c", "return 1", "return 2")
    assert probed.flakecov("run").verdict("flake") == "flaky"
    library.break_price(probed)
    library.assert_told_apart(probed.flakecov("run"))


def test_a_kept_object_is_probed_for_data_that_changed_in_another_unit(project):
    library.create(project, **{"price.h": "extern int rate;\n#define RATE rate\n", "other.c": "int rate = 9;\n"})
    library.record(project)
    project.edit("price.c", "n * 10", "n * 9 + 1")
    project.commit()
    library.record(project)
    project.edit("other.c", "9", "8")
    result = project.flakecov("run")
    assert result.verdict("price") == "suspect"
    assert [(change["file"], change["line"]) for change in result.tests["price"]["changes"]] == [("other.c", 1)]


@pytest.mark.parametrize("lost", ["slots", "changed-objects", "session"])
def test_lost_state_gives_a_new_probe_no_old_hit(probed, lost):
    (probed.root / ".flakecov/build/flakecov-state" / lost).unlink()
    probed.edit("other.c", "return 1", "return 2")
    assert probed.flakecov("run").verdict("flake") == "flaky"


def test_a_source_that_is_moved_back_with_its_old_time_is_compiled_again(project):
    library.create(project)
    library.record(project)
    source, saved = project.root / "price.c", project.root.parent / "price.c"
    source.rename(saved)
    source.write_text(saved.read_text().replace("n * RATE", "n"))
    assert project.flakecov("run").verdict("price") == "suspect"
    saved.rename(source)
    library.record(project)


def test_an_object_that_saw_a_header_which_has_gone_is_compiled_again(project):
    header = '#if __has_include("sale.h")\n#define RATE 1\n#else\n#define RATE 9\n#endif\n'
    library.create(project, **{"price.h": header})
    library.record(project)
    project.write({"sale.h": ""})
    assert project.flakecov("run").verdict("price") == "suspect"
    (project.root / "sale.h").unlink()
    library.record(project)


def test_cmake_runs_again_for_any_commit_but_an_edit_of_code(probed):
    log = probed.root.parent / "configured"
    assert log.read_text() == "x"
    for times, files in enumerate([{"VERSION": "1"}, {"VERSION": "2"}, {"extra.c": ""}], 2):
        probed.write(files)
        probed.commit()
        assert probed.flakecov("build").status == 0
        assert log.read_text() == "x" * times


@pytest.mark.parametrize("edit", [("n * RATE", "n * RATE + (n < 0)"), ("n * 10", "n * 9 + 1")])
def test_news_from_another_unit_costs_no_compile(project, edit):
    compiler = project.root.parent / "logging-gcc"
    compiler.write_text('#!/bin/sh\necho "$@" >> "$0.log"\nexec gcc "$@"\n')
    compiler.chmod(0o755)
    project.env["CC"] = str(compiler)
    library.create(project, **{"price.h": "extern int rate;\n#define RATE rate\n", "other.c": "int rate = 9;\n"})
    library.record(project)
    (log := compiler.with_suffix(".log")).unlink()
    project.edit("price.c", *edit)
    project.edit("other.c", "9", "8")
    result = project.flakecov("run")
    assert result.verdict("price") == "suspect"
    assert "other.c" in {change["file"] for change in result.tests["price"]["changes"]}
    assert log.read_text().count("-o CMakeFiles/shop.dir/price.c.o") == 1
    assert "price.h" in project.sh("ninja", "-C", ".flakecov/build", "-t", "deps").stdout
