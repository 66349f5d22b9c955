"""A clone of the subject that is built and tested, either as its authors would or by flakecov."""

import abc
import json
import re
import shutil
from pathlib import Path
from xml.etree import ElementTree

from trials.cmake_trace import Trace, read_trace
from trials.journal import Record
from trials.process import Environment, Finished, Limits, run
from trials.subject import Subject

Outcomes = dict[str, str]  # passed, failed or skipped, by test name

COMMAND_TEST = "the test command"
CASE_LINE = re.compile(r"\[ +(RUN|OK|SKIPPED|FAILED) +\] ([\w/]+\.[\w/]+)")


def add_outcome(outcomes: Outcomes, name: str, outcome: str) -> None:
    """Of tests with one name, the worst outcome stands."""
    outcomes[name] = max(outcome, outcomes.get(name, outcome), key=["skipped", "passed", "failed"].index)


class Build(abc.ABC):
    def __init__(self, subject: Subject, name: str, environment: Environment | None = None) -> None:
        self.subject = subject
        self.folder = subject.work / name
        self.folder.mkdir(exist_ok=True)
        self.clone = subject.repository.clone(self.folder / "source")
        self.source_dir = self.clone.root / subject.source_dir
        self.build_dir = self.folder / "build"
        self.environment = environment or {}

    def clean(self) -> None:
        shutil.rmtree(self.build_dir, ignore_errors=True)
        self.clone.git("clean", "-xdfq")

    def start_afresh(self, commit: str, patch: str = "") -> None:
        """Leaves what a new CI job would find: the commit, with the patch as a commit on top, and nothing else."""
        self.clone.check_out(commit)
        self.clean()
        if patch:
            self.clone.commit_patch(patch)

    @abc.abstractmethod
    def build(self) -> Finished: ...

    @abc.abstractmethod
    def test(self, limits: Limits | None = None) -> Finished: ...

    @abc.abstractmethod
    def outcomes(self, tests: Finished) -> Outcomes: ...


class PlainBuild(Build):
    """Uses no part of flakecov. It knows GoogleTest's cases, by their output; any other program is one test."""

    def uses_cmake(self) -> bool:
        return (self.source_dir / "CMakeLists.txt").exists()

    def build(self) -> Finished:
        if self.subject.build_command:
            return run(["sh", "-c", self.subject.build_command], self.source_dir, self.environment)
        configure = ["cmake", "-GNinja", "-B"] if self.uses_cmake() else ["meson", "setup"]
        configured = None
        if not (self.build_dir / "build.ninja").exists():
            configured = run([*configure, self.build_dir, *self.subject.definitions], self.source_dir, self.environment)
            if configured.status != 0:
                return configured
        build = ["cmake", "--build", "."] if self.uses_cmake() else ["meson", "compile"]
        done = run([*build, f"-j{self.subject.jobs}", *self.subject.build_args], self.build_dir, self.environment)
        if configured:
            done.cpu += configured.cpu
            done.wall += configured.wall
        return done

    def trace(self) -> Trace:
        """Configures the project, if CMake builds it."""
        if self.subject.build_command or not self.uses_cmake():
            return Trace()
        log = self.folder / "trace.json"
        run(["cmake", "-GNinja", "-B", self.build_dir, *self.subject.definitions, "--trace-expand",
             "--trace-format=json-v1", f"--trace-redirect={log}"], self.source_dir, self.environment).or_fail("cmake")
        return read_trace(log, self.clone.root)

    def test(self, limits: Limits | None = None) -> Finished:
        return self.test_with(self.subject.test_args, {}, limits)

    def test_alone(self, name: str) -> Finished:
        if name == COMMAND_TEST:
            return self.test()
        if CASE_LINE.fullmatch("[ RUN ] " + name):
            return self.test_with(self.subject.test_args, {"GTEST_FILTER": name})
        return self.test_with(["-R", f"^{re.escape(name)}$"] if self.uses_cmake() else [name], {})

    def test_with(self, args: list[str], variables: Environment, limits: Limits | None = None) -> Finished:
        environment = self.environment | variables
        if self.subject.test_command:
            return run(["sh", "-c", self.subject.test_command], self.source_dir, environment, limits)
        self.log().unlink(missing_ok=True)
        ctest = ["ctest", f"-j{self.subject.jobs}", "--output-junit", str(self.log()),
                 "--test-output-size-passed", "9999999", "--test-output-size-failed", "9999999"]
        meson = ["meson", "test", "--no-rebuild", f"--num-processes={self.subject.jobs}"]
        return run([*(ctest if self.uses_cmake() else meson), *args], self.build_dir, environment, limits)

    def log(self) -> Path:
        return self.build_dir / ("trial.xml" if self.uses_cmake() else "meson-logs/testlog.json")

    def programs(self, tests: Finished) -> list[tuple[str, str, str]]:
        """The name, outcome and output of each test of the runner."""
        if self.subject.test_command:
            return [(COMMAND_TEST, "failed" if tests.status else "passed", tests.output)]
        if not self.log().exists():
            return []
        text = self.log().read_text(errors="replace")
        if self.uses_cmake():
            return [(test.attrib["name"], {"run": "passed", "fail": "failed"}.get(test.attrib["status"], "skipped"),
                     test.findtext("system-out", "")) for test in ElementTree.fromstring(text)]
        meanings = {"OK": "passed", "EXPECTEDFAIL": "passed", "SKIP": "skipped"}
        return [(test["name"], meanings.get(test["result"], "failed"), test["stdout"])
                for test in map(json.loads, text.splitlines())]

    def unable_to_start(self) -> set[str]:
        """CTest logs a test without its program, folder or files as skipped, although it fails the run."""
        if self.subject.test_command or not self.uses_cmake() or not self.log().exists():
            return set()
        return {test.attrib["name"] for test in ElementTree.fromstring(self.log().read_text(errors="replace"))
                for reason in test.findall("skipped")
                if test.attrib["status"] == "notrun" and not reason.get("message", "").startswith("SKIP_")}

    def outcomes(self, tests: Finished) -> Outcomes:
        outcomes: Outcomes = {}
        for program, outcome, output in self.programs(tests):
            # A case whose last line is RUN has crashed.
            cases = {name: {"OK": "passed", "SKIPPED": "skipped"}.get(word, "failed")
                     for word, name in CASE_LINE.findall(output)}
            if not cases or (outcome == "failed" and "failed" not in cases.values()):
                cases[program] = outcome
            for name, case_outcome in cases.items():
                add_outcome(outcomes, name, case_outcome)
        return outcomes


class FlakecovBuild(Build):
    def __init__(self, subject: Subject, name: str, granularity: str = "hybrid", isolate: bool = False,
                 environment: Environment | None = None) -> None:
        super().__init__(subject, name, environment)
        self.base: str | None = None
        self.granularity = granularity
        self.isolate = isolate
        self.store = self.folder / ("isolated.db" if isolate else "shared.db")
        self.run_options: list[str] = []
        self.build_report: Record = {}
        self.test_report: Record = {}

    def call(self, command: str, words: list[str], limits: Limits | None = None) -> tuple[Finished, Record]:
        report = self.folder / f"{command}.json"
        report.unlink(missing_ok=True)
        common = ["--json", str(report), "--build-dir", str(self.build_dir), "--store", str(self.store),
                  "--source-dir", str(self.source_dir), f"-j{self.subject.jobs}", *self.subject.definitions,
                  *(["--base", self.base] if self.base else []), "--granularity", self.granularity,
                  *(f"--build-arg={word}" for word in self.subject.build_args),
                  *(["--build", self.subject.build_command] if self.subject.build_command else [])]
        done = run([self.subject.flakecov, command, *common, *words], self.source_dir, self.environment, limits)
        return done, json.loads(report.read_text()) if report.exists() else {}

    def build(self) -> Finished:
        done, self.build_report = self.call("build", [])
        return done

    def test(self, limits: Limits | None = None) -> Finished:
        words = [*(f"--test-arg={word}" for word in self.subject.test_args), *(["--isolate"] if self.isolate else []),
                 *self.run_options,
                 *(["--", "sh", "-c", self.subject.test_command] if self.subject.test_command else [])]
        done, self.test_report = self.call("test", words, limits)
        return done

    def named_tests(self) -> list[tuple[str, Record]]:
        """The last report's tests, under the names that a plain build gives them."""
        return [(COMMAND_TEST if self.subject.test_command and not test["program"] else test["name"], test)
                for test in self.test_report.get("tests", [])]

    def outcomes(self, tests: Finished) -> Outcomes:
        outcomes: Outcomes = {}
        for name, test in self.named_tests():
            first = test["attempts"][0]["outcome"] if test["attempts"] else test["outcome"]
            add_outcome(outcomes, name, {"passed": "passed", "skipped": "skipped", "not-run": "skipped"}.get(
                first, "failed"))
        return outcomes

    def record_base(self, commit: str) -> None:
        """Stores the results of a commit, and compares later builds with it."""
        self.clone.check_out(commit)
        self.base = commit
        self.build().or_fail(f"flakecov build at {commit[:8]}")
        done = self.test()
        if not self.named_tests():
            done.or_fail(f"flakecov test at {commit[:8]}")
