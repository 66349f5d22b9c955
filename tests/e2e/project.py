"""A real git repository in which a test uses flakecov as a person would."""

import json
import os
import subprocess
import textwrap
import threading
from pathlib import Path

PREFIX = Path(os.environ.get("FLAKECOV_PREFIX", Path(__file__).parents[2] / "build")).resolve()
FLAKECOV = PREFIX / "bin" / "flakecov"
SOURCES = Path(__file__).resolve().parents[2]
CI_VARIABLES = ("CI", "GITHUB_", "GITLAB_", "SLURM_")
# Meson would else take sccache, whose one server outlives the test and may be another user's.
PLAIN_COMPILERS = {"CC": "cc", "CXX": "c++"}


class Result:
    def __init__(self, done, report):
        self.status, self.output, self.report = done.returncode, done.stdout, report
        self.tests = {test["name"]: test for test in (report or {}).get("tests", [])}

    def verdict(self, name):
        assert name in self.tests, self.output
        return self.tests[name]["verdict"]


class Project:
    def __init__(self, root):
        self.root = root
        root.mkdir(parents=True)
        self.env = {name: value for name, value in os.environ.items() if not name.startswith(CI_VARIABLES)}
        # Tests fail on demand while this file exists, as a flake would.
        self.flake = root.parent / "flake"
        self.env["FLAKE_FILE"] = str(self.flake)
        self.git("init", "-q", "-b", "main")

    def sh(self, *words, **env):
        return subprocess.run([str(word) for word in words], cwd=self.root, env=self.env | env, timeout=600,
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace")

    def git(self, *words):
        done = self.sh("git", "-c", "user.name=dev", "-c", "user.email=dev@example.org", *words)
        assert done.returncode == 0, done.stdout
        return done.stdout.strip()

    def write(self, files):
        for name, text in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(textwrap.dedent(text).removeprefix("\n"))

    def edit(self, name, old, new):
        path = self.root / name
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))

    def commit(self):
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", "step")
        return self.git("rev-parse", "HEAD")

    def flakecov(self, command, *words, **env):
        """Runs a command that takes --json."""
        report = self.root.parent / f"report-{threading.get_ident()}.json"
        report.unlink(missing_ok=True)
        done = self.sh(FLAKECOV, command, "--json", report, *words, **env)
        return Result(done, json.loads(report.read_text()) if report.exists() else None)
