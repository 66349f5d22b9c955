"""Turns the records of a replay into tables and plots."""

import statistics
from collections import Counter
from pathlib import Path

from trials.journal import Record, write_csv

BASELINES = {"flakecov": "plain", "gcov": "plain", "llvm-cov": "clang"}
MEASURES = ("tests", "tests_alone", "tests_with_coverage_per_test", "incremental_build", "clean_build",
            "clean_build_and_tests", "peak_kib")


def figures_of(costs: Record) -> dict[str, float]:
    figures = {name: statistics.median(value) if isinstance(value, list) else value for name, value in costs.items()}
    if "clean_build" in figures:
        figures["clean_build_and_tests"] = figures["clean_build"] + figures["tests"]
    return figures


def overhead_rows(records: list[Record]) -> list[Record]:
    rows = []
    for record in records:
        for variant, baseline in BASELINES.items():
            if not all("tests" in record["costs"].get(name, {}) for name in (variant, baseline)):
                continue
            own, plain = (figures_of(record["costs"][name]) for name in (variant, baseline))
            for measure in (measure for measure in MEASURES if measure in own):
                reference = plain.get(measure, plain["tests"])
                samples = record["costs"][variant].get(measure)
                rows.append({"commit": record["id"], "variant": variant, "measure": measure, "plain": reference,
                             "value": own[measure], "added_percent": 100 * (own[measure] / reference - 1),
                             "deviation": statistics.pstdev(samples) if isinstance(samples, list) else None})
    return rows


def grouped(rows: list[Record]) -> dict[str, list[Record]]:
    groups: dict[str, list[Record]] = {}
    for row in rows:
        groups.setdefault(f"{row['measure']}, {row['variant']}", []).append(row)
    return dict(sorted(groups.items()))


def spread_of(added: list[float]) -> dict[str, float]:
    return {"median_percent": round(statistics.median(added), 1), "mean_percent": round(statistics.mean(added), 1),
            "best_percent": round(min(added), 1), "worst_percent": round(max(added), 1)}


def overhead_summary(rows: list[Record]) -> Record:
    return {name: {"plain_median": round(statistics.median(row["plain"] for row in group), 4)}
            | spread_of([row["added_percent"] for row in group]) for name, group in grouped(rows).items()}


def clearance_summary(records: list[Record]) -> dict[str, dict[str, int]]:
    totals: dict[str, Counter[str]] = {}
    for record in records:
        for rule, verdicts in record["clearance"].items():
            for scope in ["all commits", *(["code commits"] if record["code"] else [])]:
                totals.setdefault(f"{rule}, {scope}", Counter()).update(verdicts)
    return {name: dict(verdicts) for name, verdicts in sorted(totals.items())}


def plot(work: Path, overheads: list[Record], clearance: dict[str, dict[str, int]]) -> None:
    # Not before now: a child starts with our size as its peak, which would hide a small compiler's.
    from matplotlib import pyplot  # type: ignore[import]
    pyplot.switch_backend("Agg")
    if groups := grouped(overheads):
        figure, axes = pyplot.subplots(figsize=(9, 1.5 + 0.35 * len(groups)), layout="constrained")
        axes.boxplot([[row["added_percent"] for row in group] for group in groups.values()], vert=False,
                     labels=[name.replace("_", " ") for name in groups], whis=(0, 100))
        axes.set(xscale="symlog", xlabel="added to a plain build, % (over commits)")
        figure.savefig(work / "overhead.png")
    if clearance:
        figure, axes = pyplot.subplots(figsize=(9, 1.5 + 0.35 * len(clearance)), layout="constrained")
        left = [0.0] * len(clearance)
        for verdict in sorted({verdict for counts in clearance.values() for verdict in counts}):
            shares = [100 * counts.get(verdict, 0) / max(1, sum(counts.values())) for counts in clearance.values()]
            axes.barh(list(clearance), shares, left=left, label=verdict)
            left = [start + share for start, share in zip(left, shares)]
        axes.set(xlabel="% of (commit, test) pairs, by the verdict that a failure would get", xlim=(0, 100))
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1))
        figure.savefig(work / "clearance.png")


def write_figures(work: Path, records: list[Record]) -> Record:
    overheads = overhead_rows(records)
    clearance = clearance_summary(records)
    write_csv(work / "overhead.csv", overheads)
    write_csv(work / "clearance.csv", [{"commit": record["id"], "code": record["code"], "rule": rule,
                                        "verdict": verdict, "tests": count} for record in records
                                       for rule, verdicts in record["clearance"].items()
                                       for verdict, count in verdicts.items()])
    plot(work, overheads, clearance)
    return {"overhead": overhead_summary(overheads), "clearance": clearance}
