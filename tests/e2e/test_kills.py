"""flakecov is killed with no warning, or meets other runs of itself."""

import copy
import os
import random
import shutil
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import library
from faults import THOROUGHNESS, break_price_anew, count_whole_runs, create_with_base
from project import FLAKECOV


def seconds_taken(action):
    start = time.monotonic()
    action()
    return time.monotonic() - start


def kill_a_run(project, seconds, with_children, *words):
    """The run may have been recorded or not, but no earlier one may be lost."""
    before = count_whole_runs(project)
    with subprocess.Popen([FLAKECOV, "run", *words], cwd=project.root, stdout=subprocess.DEVNULL,
                          env=project.env | {"TMPDIR": str(project.root.parent)}, start_new_session=True) as running:
        time.sleep(seconds)
        (os.killpg if with_children else os.kill)(running.pid, signal.SIGKILL)
    assert count_whole_runs(project) - before in (0, 1)


def moments(count, seconds):
    """One in each of `count` equal parts of a run, and whether the kill takes the children too."""
    chance = random.Random(count)
    return [((part + chance.random()) / count * seconds, part % 2 == 0) for part in range(count)]


def test_a_kill_during_the_first_run(project):
    library.create(project)
    for moment in moments(3 * THOROUGHNESS, seconds_taken(lambda: library.record(project))):
        shutil.rmtree(project.root / ".flakecov")
        project.git("checkout", ".")
        project.flake.unlink(missing_ok=True)
        kill_a_run(project, *moment)
        library.record(project)
        break_price_anew(project)
        library.assert_told_apart(project.flakecov("run"))


@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
def test_a_kill_while_a_change_is_judged(project, generator):
    project.env["CMAKE_GENERATOR"] = generator
    create_with_base(project)
    break_price_anew(project)
    for moment in moments(4 * THOROUGHNESS, seconds_taken(lambda: project.flakecov("run"))):
        break_price_anew(project)
        kill_a_run(project, *moment)
        library.assert_told_apart(project.flakecov("run"))


@pytest.mark.parametrize("output", ["price.c.o", "shop"])
def test_a_kill_that_leaves_make_an_output_cut_short(project, tmp_path, output):
    trigger, compiler = tmp_path / "trigger", tmp_path / "cc"
    compiler.write_text(f"""#!/bin/sh
        gcc "$@" || exit
        for word; do
          [ "$previous" != -o ] || [ "${{word##*/}}" != {output} ] || ! rm {trigger} 2>/dev/null ||
            {{ truncate -s 0 "$word"; kill -KILL 0; }}
          previous=$word
        done""")
    compiler.chmod(0o755)
    project.env |= {"CMAKE_GENERATOR": "Unix Makefiles", "CC": str(compiler), "TMPDIR": str(tmp_path)}
    create_with_base(project)
    break_price_anew(project)
    trigger.touch()
    assert project.sh("setsid", "--wait", FLAKECOV, "run").returncode != 0 and not trigger.exists()
    library.assert_told_apart(project.flakecov("run"))


def test_the_next_run_waits_until_a_killed_runs_build_has_been_stopped(project, tmp_path):
    trigger, compiler = tmp_path / "trigger", tmp_path / "cc"
    compiler.write_text(f"""#!/bin/sh
        if rm {trigger} 2>/dev/null; then
          trap '' TERM PIPE
          kill -KILL "$(cat {tmp_path}/pid)"
          while :; do chmod -x {tmp_path}/build/shop 2>/dev/null; done
        fi
        exec gcc "$@" """)
    compiler.chmod(0o755)
    project.env |= {"CMAKE_GENERATOR": "Ninja", "CC": str(compiler), "TMPDIR": str(tmp_path)}
    folder = f"--build-dir={tmp_path}/build"
    create_with_base(project, folder)
    break_price_anew(project)
    trigger.touch()
    killed = project.sh("sh", "-c", f"echo $$ >{tmp_path}/pid; exec {FLAKECOV} run {folder} >/dev/null 2>&1")
    assert killed.returncode == -signal.SIGKILL
    library.assert_told_apart(project.flakecov("run", folder))


def run_at_once(project, words_of_each):
    with ThreadPoolExecutor(len(words_of_each)) as pool:
        return list(pool.map(lambda words: project.flakecov("run", *words), words_of_each))


def test_eight_runs_share_one_store(project):
    create_with_base(project)
    break_price_anew(project)
    jobs = [copy.copy(project) for _ in range(8)]
    for number, job in enumerate(jobs):
        job.root = shutil.copytree(project.root, project.root.parent / f"job-{number}",
                                   ignore=shutil.ignore_patterns(".flakecov"))
    with ThreadPoolExecutor(len(jobs)) as pool:
        for result in pool.map(lambda job: job.flakecov("run", "--store", project.root / ".flakecov/history.db"), jobs):
            library.assert_told_apart(result)
    assert count_whole_runs(project) == 9


def test_two_runs_share_one_build_folder(project):
    library.create(project)
    assert [result.status for result in run_at_once(project, [[], []])] == [0, 0]
    break_price_anew(project)
    # The second wants other probes in the same objects.
    fine, coarse = run_at_once(project, [[], ["--granularity", "class"]])
    library.assert_told_apart(fine)
    assert (coarse.verdict("price"), coarse.verdict("flake")) == ("suspect", "suspect")
    assert count_whole_runs(project) == 4
