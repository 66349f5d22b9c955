"""The store, the build folder or the temporary folder is on a small disk that fills."""

import os
import re
import shutil

import pytest

import library
from faults import THOROUGHNESS, break_price_anew, count_whole_runs, create_with_base

PAGE = os.sysconf("SC_PAGESIZE")


@pytest.fixture
def disk(project, tmp_path):
    folder = tmp_path / "disk"
    folder.mkdir()
    mounted = project.sh("mount", "-t", "tmpfs", "-o", "size=4m", "tmpfs", folder)
    if mounted.returncode != 0:
        pytest.skip(f"cannot mount a small disk: {mounted.stdout}")
    yield folder
    project.sh("umount", "--lazy", folder).check_returncode()


def fill(disk, pages_left):
    filler = disk / "filler"
    filler.write_bytes(bytes(max(0, shutil.disk_usage(disk).free - pages_left * PAGE)))
    return filler


@pytest.mark.parametrize("part", ["store", "build", "temporary"])
def test_a_run_with_too_little_room_excuses_nothing_and_the_next_one_works(project, disk, part):
    store = (disk if part == "store" else disk.parent) / "history.db"
    words = ["--store", store, "--build-dir", (disk if part == "build" else disk.parent) / "build"]
    project.env["TMPDIR"] = str(disk if part == "temporary" else disk.parent)
    create_with_base(project, *words)
    outcomes = []
    for pages_left in (0, 1, 3, 8) if THOROUGHNESS == 1 else range(4 * THOROUGHNESS):
        break_price_anew(project)
        before = count_whole_runs(project, store)
        filler = fill(disk, pages_left)
        result = project.flakecov("run", *words)
        filler.unlink()
        outcomes.append(result.status)
        assert result.status in (1, 2, 3, 4), result.output
        if result.tests:
            assert result.tests["price"]["blocking"] and result.verdict("price") != "flaky", result.output
        if result.status != 1:
            assert re.search("No space left|disk is full", result.output), result.output
        assert count_whole_runs(project, store) == before + bool(result.tests), result.output
        library.assert_told_apart(project.flakecov("run", *words))
    assert outcomes[0] != 1


def test_a_trace_that_finds_no_room_is_lost_evidence_and_no_crash(project, disk):
    project.env["TMPDIR"] = str(disk)
    library.create(project, """
        add_test(NAME busy COMMAND sh ${CMAKE_SOURCE_DIR}/busy.sh)
        set_tests_properties(busy PROPERTIES RUN_SERIAL ON)
        """, **{"busy.sh": """
        echo starting
        cat /dev/zero >"$TMPDIR/filler" 2>/dev/null
        for n in $(seq 500); do test -e "absent-$n"; done
        rm "$TMPDIR/filler"
        test ! -e "$FLAKE_FILE"
        """})
    assert library.record(project).tests["busy"]["outcome"] == "passed"
    project.flake.touch()
    busy = project.flakecov("run").tests["busy"]
    assert (busy["outcome"], busy["verdict"]) == ("failed", "unknown") and "disk" in busy["reason"]
