"""Runs a mutant, which is a patch to a base: plainly, to learn which tests it fails, and then under flakecov."""

import math
import shutil

from trials.builds import CASE_LINE, FlakecovBuild, PlainBuild
from trials.journal import Record
from trials.process import Limits, TrialError
from trials.subject import Subject

MILDEST_FIRST = ("flaky", "passed", "skipped", "flaky-on-retry", "likely-flaky", "missing", "no verdict",
                 "infrastructure", "unknown", "still-failing", "suspect")
AMPLE_CPU_SECONDS = 60


class Reference:
    """Decides, without flakecov, whether a mutant counts."""

    def __init__(self, subject: Subject, runs: int, timeout: float) -> None:
        self.fresh = PlainBuild(subject, "plain")
        self.screen = PlainBuild(subject, "screen")
        self.runs = runs
        self.base: str | None = None
        self.passing: set[str] = set()
        self.cases: dict[str, set[str]] = {}  # by the runner's test
        self.limits = Limits(1, timeout)

    def start_at(self, base: str) -> None:
        if self.base == base:
            return
        self.base = None
        self.screen.start_afresh(base)
        self.screen.build().or_fail(f"the plain build at {base[:8]}")
        done = self.screen.test()
        self.passing = {test for test, outcome in self.screen.outcomes(done).items() if outcome == "passed"}
        if not self.passing:
            raise TrialError(f"no test passes at {base[:8]}:\n{done.output[-2000:]}")
        self.cases = {program: {case for _, case in CASE_LINE.findall(output)} or {program}
                      for program, _, output in self.screen.programs(done)}
        self.limits.cpu_seconds = math.ceil(4 * done.cpu)
        self.base = base

    def try_out(self, base: str, patch: str, screened: bool) -> Record:
        """The `killers`, which are the tests that fail in every run, or why the mutant is `dropped`."""
        if not patch:
            return {"dropped": "no change"}
        if screened:
            self.screen.clone.check_out(base)
            self.screen.clone.commit_patch(patch)
            if "dropped" in (found := self.run(self.screen, 1)):
                return found
        self.fresh.start_afresh(base, patch)
        return self.run(self.fresh, self.runs)

    def run(self, build: PlainBuild, runs: int) -> Record:
        if build.build().status != 0:
            return {"dropped": "does not build"}
        failing, hangs = self.passing, False
        for _ in range(runs):
            done = build.test(self.limits)
            if done.timed_out or done.cpu > 2 * self.limits.cpu_seconds:
                return {"dropped": "too slow"}
            failed = {test for test, outcome in build.outcomes(done).items() if outcome == "failed"}
            failing = failing & failed.union(*(self.cases.get(program, ()) for program in build.unable_to_start()))
            if not failing or done.status == 0:
                return {"dropped": "survived"}
            hangs |= done.cpu > 0.9 * self.limits.cpu_seconds
        # The limit binds flakecov's own process too, so it is tight only where it has a hang to end.
        return {"killers": sorted(failing),
                "cpu_seconds": self.limits.cpu_seconds + (0 if hangs else AMPLE_CPU_SECONDS)}


class Judge:
    """Gives flakecov each mutant as a new CI job would, with a store that holds the base's run and nothing else."""

    def __init__(self, subject: Subject, isolate: bool, run_options: list[str], timeout: float) -> None:
        self.build = FlakecovBuild(subject, "flakecov", isolate=isolate)
        self.build.run_options = run_options
        self.store, self.base_store = self.build.folder / "store", self.build.folder / "base-store"
        self.build.store = self.store / "history.db"
        self.timeout = timeout

    def start_at(self, base: str) -> None:
        if self.build.base == base:
            return
        for folder in (self.store, self.base_store):
            shutil.rmtree(folder, ignore_errors=True)
        self.store.mkdir()
        self.build.start_afresh(base)
        self.build.record_base(base)
        self.store.rename(self.base_store)

    def judge(self, mutant: Record) -> Record:
        self.start_at(mutant["base"])
        shutil.rmtree(self.store, ignore_errors=True)
        shutil.copytree(self.base_store, self.store)
        self.build.start_afresh(mutant["base"], mutant["patch"])
        done = self.build.build()
        if done.status != 0:
            return {"verdict": "broken build", "exit_status": done.status, "verdicts": {}, "named_lines": [],
                    "probes": 0, "output": done.output[-4000:]}
        done = self.build.test(Limits(mutant["cpu_seconds"], 10 * self.timeout))
        tests = [(name, test) for name, test in self.build.named_tests() if name in mutant["killers"]]
        verdicts = {name: "missing" for name in mutant["killers"]} | {
            name: test["outcome"] if test["outcome"] in ("passed", "skipped") else "no verdict" for name, test in tests}
        # A name that passed in one program and failed in another stands for the failure.
        for name, test in tests:
            if test["verdict"] and verdicts[name] in ("passed", "skipped", "no verdict", "suspect"):
                verdicts[name] = test["verdict"]
        verdict = min(verdicts.values(), key=MILDEST_FIRST.index)
        lines = {change["line"] for _, test in tests for change in test["changes"] if change["file"] in mutant["files"]}
        return {"verdict": verdict, "exit_status": done.status, "verdicts": verdicts, "named_lines": sorted(lines),
                "probes": len(self.build.build_report["probes"]),
                "output": done.output[-4000:] if verdict != "suspect" or done.status != 1 else ""}
