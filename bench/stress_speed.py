#!/usr/bin/env python3
"""Compares the executions a second of `flakecov stress`, `ctest --repeat` and gtest-parallel.

Run it in a CMake project that `flakecov build` has built. Each tool gives every execution of a case a process of its
own, and has the same number of workers. They take turns, so that all meet the same load.
"""

import argparse
import json
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def measure(words: list[str]) -> tuple[float, float]:
    """Seconds on the clock and of CPU time."""
    def cpu() -> float:
        return float(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]))

    start, start_cpu = time.monotonic(), cpu()
    subprocess.run(words, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    return time.monotonic() - start, cpu() - start_cpu


def commands(arguments: argparse.Namespace, folder: Path) -> dict[str, list[str]]:
    program, runs, workers = str(arguments.program.resolve()), str(arguments.runs), str(arguments.workers)
    (folder / "CTestTestfile.cmake").write_text("".join(
        f"add_test({case} [[{program}]] --gtest_filter={case})\n" for case in arguments.cases))
    stress = [str(arguments.flakecov), "stress", "--isolate", "--filter", f"^({'|'.join(arguments.cases)})$", "--runs",
              runs, "-j", workers, "--store", str(folder / "history.db"), "--json", str(folder / "stress.json")]
    return {
        "flakecov stress": stress,
        "ctest --repeat": ["ctest", "--test-dir", str(folder), "-Q", "-j", workers, "--repeat", f"until-fail:{runs}"],
        "gtest-parallel": [sys.executable, str(arguments.gtest_parallel), program, "--repeat", runs, "--workers",
                           workers, "--gtest_filter", ":".join(arguments.cases)],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("flakecov", type=Path)
    parser.add_argument("gtest_parallel", type=Path, help="the script of github.com/google/gtest-parallel")
    parser.add_argument("program", type=Path, help="a GoogleTest program in .flakecov/build")
    parser.add_argument("cases", nargs="+", help="as many as there are workers or more, or CTest leaves some idle")
    parser.add_argument("--runs", type=int, default=500)
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    executions = arguments.runs * len(arguments.cases)
    with tempfile.TemporaryDirectory() as name:
        tools = commands(arguments, Path(name))
        rounds = [[measure(words) for words in tools.values()] for _ in range(arguments.rounds)]
        assert json.loads(Path(name, "stress.json").read_text())["executions"] == executions
    for tool, samples in zip(tools, zip(*rounds)):
        clock, cpu = (statistics.median(column) for column in zip(*samples))
        print(f"{tool:16} {executions / clock:6.0f} executions a second, {1000 * cpu / executions:5.2f} ms of CPU each")


if __name__ == "__main__":
    main()
