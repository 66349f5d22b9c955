"""What gcov can say of one test: the files in which it runs a line, and what it costs to learn that."""

import json
import os
from pathlib import Path
from typing import Iterable

from trials.builds import PlainBuild
from trials.process import Finished, run


def run_alone(gcov: PlainBuild, test: str, units: Iterable[Path]) -> Finished:
    for unit in units:
        unit.with_suffix(".gcda").unlink(missing_ok=True)
    return gcov.test_alone(test)


def report_on(gcov: PlainBuild, units: Iterable[Path]) -> Finished | None:
    counters = [unit.with_suffix(".gcda") for unit in units if unit.with_suffix(".gcda").exists()]
    return run(["gcov", "--json-format", "--stdout", *counters], gcov.folder) if counters else None


def files_run(gcov: PlainBuild, unit: Path) -> set[str]:
    report = report_on(gcov, [unit])
    parts = [json.loads(line) for line in (report.output if report else "").splitlines() if line.startswith("{")]
    return {os.path.relpath(os.path.join(part["current_working_directory"], file["file"]), gcov.clone.root)
            for part in parts for file in part["files"] if any(line["count"] for line in file["lines"])}


def tests_that_run(gcov: PlainBuild, tests: list[str], files: list[str]) -> list[str]:
    """gcov is slow, so it is asked only about units that name one of the files, and only until one ran it."""
    names = [os.fsencode(os.path.basename(file)) for file in files]
    units = [unit for unit in gcov.folder.rglob("*.gcno") if any(map(unit.read_bytes().__contains__, names))]
    found = []
    for test in tests if units else []:
        run_alone(gcov, test, units)
        if witness := next((unit for unit in units if files_run(gcov, unit).intersection(files)), None):
            units.insert(0, units.pop(units.index(witness)))
            found.append(test)
    return found


def cost_of_coverage_per_test(gcov: PlainBuild, tests: list[str]) -> float:
    """The CPU time of running each test alone, and gcov after it."""
    units = list(gcov.folder.rglob("*.gcno"))
    # One at a time: a child starts with our peak of memory as its own, and the reports are large.
    steps = (step for test in tests for step in (run_alone(gcov, test, units), report_on(gcov, units)))
    return sum(step.cpu for step in steps if step)
