"""The tables of bench/reruns."""

import statistics
from collections import Counter
from pathlib import Path

from trials.journal import Record, write_csv

MOST_RERUNS = 5
STRATEGIES = {name: ["--retry-strategy", name] for name in ("same-process", "fresh-process", "clean")} | {
    "alone": ["--retry-alone"]}


def is_named_a_flake(failure: Record, method: str) -> bool:
    strategy, _, count = method.partition(" x")
    if count:
        return 0 < (failure[strategy] or 0) <= int(count)
    if method == "default policy":
        return failure["default"] in ("flaky", "flaky-on-retry")
    return failure["verdict"] in method.split(" or ")


def row_of(method: str, failures: list[Record], costs: list[Record]) -> Record:
    def percent(some: list[Record]) -> float:
        return round(100 * statistics.mean(is_named_a_flake(failure, method) for failure in some), 1)

    def mean(figure: str) -> float:
        return round(float(statistics.mean([cost[method][figure] for cost in costs if method in cost] or [0])), 1)

    kinds = sorted({failure["kind"] for failure in failures})
    return {"method": method, "percent": percent(failures), "extra_executions": mean("executions"),
            "extra_cpu_ms": mean("cpu_ms"),
            **{kind: percent([failure for failure in failures if failure["kind"] == kind]) for kind in kinds}}


def write_figures(work: Path, records: list[Record]) -> Record:
    failures = [{"commit": record["id"], **failure} for record in records for failure in record["failures"]]
    costs = [record["costs"] for record in records if record["costs"]]
    methods = ["flaky", "flaky or likely-flaky", "default policy",
               *(f"{strategy} x{count}" for strategy in STRATEGIES for count in range(1, MOST_RERUNS + 1))]
    rows = [row_of(method, failures, costs) for method in methods]
    write_csv(work / "failures.csv", failures)
    write_csv(work / "methods.csv", rows)
    return {"failures": len(failures), "kinds": Counter(failure["kind"] for failure in failures),
            "verdicts": Counter(failure["verdict"] for failure in failures),
            "costed_run": {figure: round(statistics.mean(cost["first"][figure] for cost in costs), 1)
                           for figure in ("failures", "executions", "cpu_ms")},
            "methods": {row.pop("method"): row for row in rows}}
