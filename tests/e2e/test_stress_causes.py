"""`flakecov stress` finds each kind of flake, names it, and prints a command that reproduces it."""

import os
import shutil
import socket
import statistics
import time

import pytest

from project import SOURCES, Project


@pytest.fixture(scope="module")
def flakes(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("stress") / "my repo")
    shutil.copytree(SOURCES / "tests/programs/flakes", project.root, dirs_exist_ok=True)
    project.commit()
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        project.env |= {"FIXED_PORT": str(probe.getsockname()[1]), "TZ": "UTC", "LC_ALL": "C"}
    project.env["LONG_ENOUGH_MICROSECONDS"] = "30000"
    return project


def seconds_for_10_ms_of_work():
    start, end = time.monotonic(), time.thread_time() + 0.01
    while time.thread_time() < end:
        pass
    return time.monotonic() - start


def stress(project, name, *options):
    result = project.flakecov("stress", "--filter", f"^{name}$", *options)
    assert list(result.tests) == [name], result.output
    return result, result.tests[name]


def assert_reproduces(project, test):
    shown = project.sh("sh", "-c", test["reproduce"], PATH="/usr/bin:/bin")
    assert shown.returncode != 0, test["reproduce"]
    ending = "[       OK ]" if test["name"] == "Flake.UnjoinedThread" else "[  FAILED  ]"
    assert f"{ending} {test['name']}" in shown.stdout


@pytest.mark.parametrize("name, options, cause", [
    ("FixedPort", "--runs 40 -j 4", "concurrency"),
    ("SharedFile", "--runs 40 -j 4", "concurrency"),
    ("Global", "--runs 100", "order"),
    ("Date", "--runs 24 --vary timezone", "timezone"),
    ("Heap", "--runs 24 --vary heap", "heap"),
    ("TwoCores", "--runs 12 --vary cpu", "resources"),
    ("SlowLookup", "--runs 40", "timing"),
    ("DecimalPoint", "--runs 24 --vary locale", "locale"),
    ("Descriptors", "--runs 24 --vary files,timezone", "resources"),
    ("Memory", "--runs 24 --vary memory --vary workers", "resources"),
])
def test_the_cause_is_named(flakes, name, options, cause):
    if name == "TwoCores" and len(os.sched_getaffinity(0)) < 2:
        pytest.skip("this machine has one core")
    result, test = stress(flakes, f"Flake.{name}", *options.split())
    if "Install the package locales" in result.output:
        pytest.skip("the package locales is not installed")
    assert (result.status, test["cause"]) == (1, cause), result.output
    assert test["runs"] == int(options.split()[1]) and test["extra_runs"] > 0
    assert test["rate"] == test["failures"] / test["runs"]
    assert test["polluter"] == ("Steady.SetsGlobal" if cause == "order" else None)
    assert_reproduces(flakes, test)


@pytest.mark.parametrize("name", ["ShortSleep", "UnjoinedThread"])
def test_a_race_that_load_decides_is_timing(flakes, name):
    usual = statistics.mean(seconds_for_10_ms_of_work() for _ in range(20))
    flakes.env["LONG_ENOUGH_MICROSECONDS"] = str(int(3e6 * usual))
    result, test = stress(flakes, f"Flake.{name}", "--runs", "18", "--vary", "cpu", "--isolate")
    assert (result.status, test["cause"]) == (1, "timing"), result.output
    assert_reproduces(flakes, test)


def test_a_rare_failure_is_chance_and_blocks_only_above_the_threshold(flakes):
    result, test = stress(flakes, "Flake.RandomMargin", "--runs", "3000", "--isolate", "--threshold", "2%")
    assert (result.status, test["cause"], test["runs"]) == (0, "random", 3000), result.output
    assert 0 < test["interval"][0] < test["rate"] < test["interval"][1] < 0.03
    assert_reproduces(flakes, test)


def test_a_steady_test_gets_299_runs_and_an_interval(flakes):
    result, test = stress(flakes, "Steady.After", "--isolate")
    assert (result.status, test["runs"], test["failures"], test["cause"], test["extra_runs"]) == (0, 299, 0, None, 0)
    assert "failed 0 of 299 runs: 0% (0% to 1.3% at 95%)" in result.output
