"""The steps of action.yml and of the GitLab example, run in checkouts such as those services make."""

import json
import os
import re
import shutil
from pathlib import Path

import pytest
import yaml

import shop
from project import FLAKECOV, SOURCES, Project

ACTION = yaml.safe_load((SOURCES / "action.yml").read_text())
GITLAB = yaml.safe_load((SOURCES / "ci/gitlab-ci.yml").read_text())


def shallow_checkout(origin, commit, depth):
    """Every job gets a new machine with the same paths."""
    machine = origin.root.parent / "machine"
    shutil.rmtree(machine, ignore_errors=True)
    job = Project(machine / "repo")
    job.env |= {"PATH": f"{FLAKECOV.parent}:{os.environ['PATH']}", "FLAKE_FILE": str(origin.flake)}
    job.git("remote", "add", "origin", origin.root.as_uri())
    job.git("fetch", "-q", f"--depth={depth}", "origin", commit)
    job.git("checkout", "-q", "--detach", commit)
    return job


class GithubJob:
    """`caches` is the service's list of (key, bytes), oldest first."""

    def __init__(self, origin, commit, caches, target="", args=""):
        self.checkout, self.caches, self.status, self.log = shallow_checkout(origin, commit, 1), caches, 0, ""
        self.temp = self.checkout.root.parent
        self.values = {"runner.temp": str(self.temp), "github.sha": commit, "inputs.store-name": "test-0",
                       "inputs.depth": ACTION["inputs"]["depth"]["default"], "inputs.args": args}
        self.checkout.env |= {
            "GITHUB_ACTIONS": "true", "GITHUB_ACTION_PATH": str(SOURCES), "RUNNER_TEMP": str(self.temp),
            "GITHUB_EVENT_NAME": "pull_request" if target else "push", "GITHUB_BASE_REF": target,
            "GITHUB_OUTPUT": str(self.temp / "output"), "GITHUB_STEP_SUMMARY": str(self.temp / "summary")}

    def expand(self, text):
        return re.sub(r"\$\{\{ (\S+) \}\}", lambda match: self.values[match[1]], text)

    def wants(self, step):
        condition = step.get("if", "")
        comparisons = re.findall(r"(\S+) ([=!])= '(.*?)'", condition)
        return (self.status == 0 or "always()" in condition) and all(
            (self.values.get(name, "") == value) == (sign == "=") for name, sign, value in comparisons)

    def use_cache(self, step):
        given = {name: self.expand(value) for name, value in step["with"].items()}
        path = Path(given["path"])
        if "/save@" in step["uses"]:
            assert given["key"] not in dict(self.caches)
            self.caches.append((given["key"], path.read_bytes()))
            return
        for prefix in (given["key"], given["restore-keys"]):
            if matches := [data for key, data in self.caches if key.startswith(prefix)]:
                path.write_bytes(matches[-1])
                return

    def run(self, meanwhile=()):
        for step in filter(self.wants, ACTION["runs"]["steps"]):
            if "uses" in step:
                self.use_cache(step)
                continue
            (self.temp / "output").write_text("")
            variables = {name: self.expand(value) for name, value in step.get("env", {}).items()}
            done = self.checkout.sh("bash", "-eo", "pipefail", "-c", step["run"], **variables)
            self.status, self.log = self.status or done.returncode, self.log + done.stdout
            for name, value in re.findall(r"(.*?)=(.*)", (self.temp / "output").read_text()):
                self.values[f"steps.{step['id']}.outputs.{name}"] = value
            if step.get("id") == "judge":
                self.caches += meanwhile
        self.report = json.loads(Path(self.expand(ACTION["outputs"]["json"]["value"])).read_text())
        return self


def verdicts(report):
    return {test["name"]: test["verdict"] for test in report["tests"]}


def branch_that_breaks_the_price(project, start):
    project.git("checkout", "-qb", "topic", start)
    shop.break_price(project)
    project.flake.touch()
    return project.commit()


def test_the_action_keeps_concurrent_pushes_and_judges_a_pull_request(project):
    first, second, tip = shop.create(project), project.commit(), project.commit()
    slow, caches = [], []
    assert GithubJob(project, second, slow).run().status == 0
    assert GithubJob(project, first, caches).run(meanwhile=slow).status == 0
    assert len(caches) == 2

    branch_that_breaks_the_price(project, first)
    project.git("checkout", "-qb", "merge", tip)
    project.git("merge", "-q", "--no-ff", "--no-edit", "topic")
    job = GithubJob(project, project.git("rev-parse", "HEAD"), caches, "main", "--retry-test 'no such *=1'").run()
    assert job.status == 1, job.log
    assert (job.report["base"], verdicts(job.report)) == (second, {"price": "suspect", "flake": "flaky"})
    assert "::error file=shop.c,line=5" in job.log
    assert "2 commits back" in (job.temp / "summary").read_text()
    assert len(caches) == 2


def test_a_merge_queue_names_its_target_in_its_branch(project):
    shop.create(project)
    project.git("checkout", "-qb", "release/1")
    shop.break_price(project)
    caches = []
    assert GithubJob(project, project.commit(), caches).run().status == 1
    project.git("checkout", "-qb", "queued")
    job = GithubJob(project, project.commit(), caches, args="--allow still-failing")
    job.checkout.env |= {"GITHUB_EVENT_NAME": "merge_group",
                         "GITHUB_REF": "refs/heads/gh-readonly-queue/release/1/pr-7-0123abc"}
    assert (job.run().status, verdicts(job.report)["price"]) == (0, "still-failing"), job.log


def test_the_action_passes_actionlint(project):
    if not shutil.which("actionlint"):
        pytest.skip("actionlint is not installed")
    # actionlint reads the steps of workflows only, so the action's steps go into one.
    inputs = {name: {"type": "string"} for name in ACTION["inputs"]}
    jobs = {"steps": {"runs-on": "ubuntu-latest", "steps": ACTION["runs"]["steps"]},
            "use": {"runs-on": "ubuntu-latest", "steps": [{"uses": "./", "with": {"args": "-j2"}}]}}
    workflow = {"on": {"workflow_call": {"inputs": inputs}}, "jobs": jobs}
    project.write({".github/workflows/steps.yml": yaml.safe_dump(workflow)})
    shutil.copy(SOURCES / "action.yml", project.root)
    done = project.sh("actionlint")
    assert done.returncode == 0, done.stdout


def gitlab_job(origin, commit, name, cache):
    shared, own = GITLAB[".flakecov"], GITLAB[name]
    job = shallow_checkout(origin, commit, shared["variables"]["GIT_DEPTH"])
    for path, data in cache.items():
        (job.root / path).parent.mkdir()
        (job.root / path).write_bytes(data)
    script = "\n".join(own.get("before_script", []) + shared["script"])
    done = job.sh("sh", "-ec", script, CI_MERGE_REQUEST_TARGET_BRANCH_NAME="main", **shared["variables"])
    if own.get("cache", {}).get("policy") != "pull":
        cache |= {path: (job.root / path).read_bytes() for path in shared["cache"]["paths"]}
    assert (job.root / shared["artifacts"]["reports"]["junit"]).exists(), done.stdout
    return done


def test_the_gitlab_example_records_main_and_judges_a_merge_request(project):
    cache = {}
    base = shop.create(project)
    assert gitlab_job(project, base, "record", cache).returncode == 0
    done = gitlab_job(project, branch_that_breaks_the_price(project, base), "judge", cache)
    assert done.returncode == 1
    assert "SUSPECT  price" in done.stdout and "FLAKY  flake" in done.stdout
