"""Puts the flakes of seeded_flakes.c into a project's own tests, and runs those tests under flakecov."""

import copy
import os
import random
import re
import shlex
import shutil
from dataclasses import dataclass, replace
from pathlib import Path

from trials.builds import FlakecovBuild
from trials.journal import Record
from trials.process import Finished, Limits, TrialError, run
from trials.repository import CODE
from trials.subject import Subject

KINDS = ("random", "timing", "concurrency", "order", "heap", "resources", "state", "timezone")
# These are set off before the tests start, and then fail every time.
STANDING_KINDS = ("state", "timezone")

CASE_START = re.compile(rb"^[ \t]*(?:TYPED_)?TEST(?:_[FP])?\(\s*\w+\s*,\s*\w+\s*\)\s*\{", re.MULTILINE)
DECLARATION = b'extern "C" const char* seeded_flake(const char*, const char*);\n'
CALL = (b" { const ::testing::TestInfo* seeded = ::testing::UnitTest::GetInstance()->current_test_info();"
        b" if (const char* why = seeded_flake(seeded->test_case_name(), seeded->name())) ADD_FAILURE() << why; }")
FAILURE = re.compile(r"seeded flake (\d+):")


@dataclass
class Seed:
    kind: str
    test: str  # as seeded_flakes.c logs it


@dataclass
class SeededRun:
    failures: dict[int, Record]  # the tests whose first attempt a seed failed, by the seed's place in the plan
    other_failures: list[str]
    executions: list[str]
    cpu: float


def draw_plan(tests: list[str], count: int, rate: float, dice: random.Random) -> list[Seed]:
    """The kinds take turns. Only a case can follow another in its process."""
    kinds = dice.sample(KINDS, len(KINDS)) * count
    plan = [Seed(kind, test) for kind, test in zip(kinds, dice.sample(tests, min(count, len(tests))))]
    return [seed for seed in plan if (seed.kind != "order" or seed.test.startswith("case "))
            and (seed.kind not in STANDING_KINDS or dice.random() < rate)]


class SeededBuild(FlakecovBuild):
    """Every commit gets the same edits, so the change between two is the project's own."""

    def __init__(self, subject: Subject, rate: float, isolate: bool) -> None:
        self.history = subject.repository.clone(subject.work / "seeded")
        self.scratch = subject.work / "scratch"
        self.retry_options: list[str] = []
        library = subject.work / "libseeded.so"
        run(["cc", "-O2", "-shared", "-fPIC", "-pthread", "-o", library, Path(__file__).with_name("seeded_flakes.c")],
            subject.work).or_fail("compiling the flakes")
        link_it = shlex.quote(f"-Wl,--push-state,--no-as-needed,{library},--pop-state")
        environment = {"LDFLAGS": f"{os.environ.get('LDFLAGS', '')} {link_it}", "SEEDED_RATE": str(rate), "TZ": "UTC0"}
        super().__init__(replace(subject, repository=self.history), "flakecov", "hybrid", isolate, environment)

    def call(self, command: str, words: list[str], limits: Limits | None = None) -> tuple[Finished, Record]:
        return super().call(command, [*self.retry_options, *words] if command == "test" else words, limits)

    def seeded_commit(self, commit: str) -> str:
        """A child of the commit, in which each GoogleTest case starts by calling the library."""
        self.history.check_out(commit)
        for path in (self.history.root / name for name in self.history.files(commit) if name.endswith(CODE)):
            if path.is_symlink():
                continue
            text = path.read_bytes().removeprefix(b"\xef\xbb\xbf")
            # Other frameworks have a TEST macro too, and C has no GoogleTest.
            if path.suffix != ".c" and CASE_START.search(text) and re.search(rb"\b(EXPECT|ASSERT)_[A-Z]", text):
                path.write_bytes(DECLARATION + CASE_START.sub(lambda start: start[0] + CALL, text))
        self.history.git("-c", "user.name=bench", "-c", "user.email=bench@example.org", "commit", "--quiet", "--all",
                         "--allow-empty", "--no-verify", "--no-gpg-sign", "--message", "Seed flakes")
        return self.history.resolve("HEAD")

    def run_seeded(self, plan: list[Seed], retry_options: list[str], replayed: list[int]) -> SeededRun:
        """Uses a copy of the store, so that no run learns from another. `replayed` seeds fail at their first go."""
        shutil.rmtree(self.scratch, ignore_errors=True)
        self.scratch.mkdir()
        for number, seed in enumerate(plan):
            if seed.kind == "state":
                (self.scratch / f"left-over-{number}").touch()
            if number in replayed:
                (self.scratch / f"replay-{number}").touch()
        seeded = copy.copy(self)
        seeded.store, seeded.retry_options = Path(shutil.copy(self.store, self.scratch)), retry_options
        seeded.environment = self.environment | {
            "SEEDED_FOLDER": str(self.scratch), "SEEDED_PLAN": "".join(f"{seed.kind}\t{seed.test}\n" for seed in plan),
            "TMPDIR": str(self.scratch), "TZ": "LINT-14"}
        done = seeded.test()
        if not seeded.named_tests():
            raise TrialError(f"flakecov test gave no results:\n{done.output[-2000:]}")
        failures = {int(found[1]): test for _, test in seeded.named_tests() for first in test["attempts"][:1]
                    if (found := FAILURE.search(first["message"] + first["output"]))}
        others = [name for name, test in seeded.named_tests() if test["verdict"] and test not in failures.values()]
        logs = [log.read_text(errors="surrogateescape") for log in self.scratch.glob("executions-*")]
        return SeededRun(failures, others, "".join(logs).splitlines(), done.cpu)
