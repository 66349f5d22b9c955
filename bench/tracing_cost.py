#!/usr/bin/env python3
"""Measures the CPU time that tracing adds to an empty program and to 1,000 GoogleTest cases."""

import argparse
import os
import statistics
import subprocess
import tempfile
from pathlib import Path

EMPTY = "int main() {}"
CASES = "#include <gtest/gtest.h>\nvoid work() { for (volatile int i = 0; i < 20000; i = i + 1); }\n" + "".join(
    f"TEST(SomeSuite{number // 20}, DoesSomethingUseful{number}) {{ work(); }}\n" for number in range(1000))


def microseconds(words: list[str], environment: dict[str, str]) -> float:
    quiet = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_WRONLY, 0) for stream in (1, 2)]
    _, status, usage = os.wait4(os.posix_spawn(words[0], words, environment, file_actions=quiet), 0)
    assert status == 0, words
    return float(usage.ru_utime + usage.ru_stime) * 1e6


def build(prefix: Path, source: str, uses_googletest: bool) -> None:
    listeners = prefix / "share/flakecov/listeners"
    libraries = ["-lgtest_main", "-lgtest"] if uses_googletest else []
    listener = [f"-I{listeners}", "-DFLAKECOV_FRAMEWORK_HEADER=<gtest/gtest.h>", str(listeners / "googletest.cpp")]
    Path("test.cpp").write_text(source)
    subprocess.run(["g++", "-c", "test.cpp"], check=True)
    subprocess.run(["g++", "test.o", *libraries, "-o", "plain"], check=True)
    subprocess.run(["g++", "test.o", *(listener if uses_googletest else []),
                    str(prefix / "lib/flakecov/flakecov-runtime.o"), *libraries, "-o", "traced"], check=True)


def measure_once(prefix: Path) -> tuple[float, float, float]:
    watcher = str(prefix / "lib/flakecov/flakecov-watcher.so")
    launch = [str(prefix / "lib/flakecov/flakecov-launch"), "-w", watcher, "-s", "16", "-f"]
    microseconds([*launch, "own", "--", "/bin/true"], {})
    times = (microseconds(["./plain"], {}),
             microseconds(["./traced"], {"FLAKECOV_TRACE": "own.flakecov-trace", "LD_PRELOAD": watcher}),
             microseconds([*launch, "launched", "--", "./traced"], {}))
    for leftover in [*Path().glob("own.*"), *Path().glob("launched.*")]:
        leftover.unlink()
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prefix", type=Path, help="a build folder or installation of flakecov")
    parser.add_argument("--runs", type=int, default=100)
    arguments = parser.parse_args()
    prefix = arguments.prefix.resolve()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for name, source in (("empty program", EMPTY), ("1,000 cases", CASES)):
            build(prefix, source, source == CASES)
            samples = [measure_once(prefix) for _ in range(arguments.runs)]
            plain, traced, launched = (statistics.median(column) for column in zip(*samples))
            print(f"{name}: plain {plain:.0f} us, traced +{traced - plain:.0f} us, launched +{launched - plain:.0f} us")


if __name__ == "__main__":
    main()
