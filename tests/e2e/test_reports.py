"""What a person and a CI service see of a run with one regression and one flake."""

import os
import pty
import subprocess
from xml.etree import ElementTree

import pytest

import shop
from project import FLAKECOV, SOURCES, Project


@pytest.fixture(scope="module")
def judged(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("reports") / "repo")
    shop.create(project)
    assert project.flakecov("run").status == 0
    shop.break_price(project)
    project.edit("shop.c", "{ return 1; }", "{ return 2; }")
    project.commit()
    project.flake.touch()
    return project, project.flakecov("run", "--junit", "out/j.xml", "--markdown", "out/m.md", GITHUB_ACTIONS="true")


def test_the_summary_shows_what_blocks_and_what_was_cleared(judged):
    _, result = judged
    assert result.status == 1
    for text in ("SUSPECT  price", "shop.c:5", "+    5 |   return 11;", "FLAKY  flake", "Rerun: ", "1 commit back",
                 "No test ran 1 change:\n    shop.c:7", "2 tests: 1 suspect, 1 flaky. 1 test blocks."):
        assert text in result.output
    assert "\x1b" not in result.output


def test_only_flakecovs_own_lines_are_workflow_commands(judged):
    lines = judged[1].output.splitlines()
    commands = [line for line in lines if line.lstrip().startswith("::")]
    assert commands[0].startswith("::error file=shop.c,line=5,")
    assert all("title=flakecov" in line for line in commands)
    assert not any("##[" in line for line in lines if line not in commands)


def test_reports_are_written_and_are_no_part_of_the_change(judged):
    project, result = judged
    cases = {case.get("name"): case for case in ElementTree.parse(project.root / "out/j.xml").iter("testcase")}
    assert cases["price"].find("failure").get("type") == "suspect"
    assert "forged <b>" in cases["flake"].find("flakyFailure/system-out").text
    assert "&lt;b&gt;" in (project.root / "out/m.md").read_text()
    assert not result.report["dirty"]
    assert project.git("status", "--porcelain") == "?? out/"


def test_explain_shows_the_diff_the_base_and_earlier_runs(judged):
    project, _ = judged
    result = project.flakecov("explain", "price")
    assert result.verdict("price") == "suspect"
    for text in ("Its result there: passed", "|   return 10;", "|   return 11;", "Its latest runs", "What to do next"):
        assert text in result.output
    assert "Did you mean price?" in project.flakecov("explain", "prise").output


def test_colour_appears_on_a_terminal_unless_it_is_turned_off(judged):
    project, _ = judged
    for no_colour in ("", "1"):
        ours, theirs = pty.openpty()
        subprocess.run([FLAKECOV, "explain", "price"], cwd=project.root, stdout=theirs, check=True,
                       env=project.env | {"TERM": "xterm", "NO_COLOR": no_colour})
        assert (b"\x1b[" in os.read(ours, 4096)) == (not no_colour)
        os.close(ours)
        os.close(theirs)


def test_diff_shows_the_probes(judged):
    result = judged[0].flakecov("diff", "--base", "HEAD~")
    assert {(probe["file"], probe["line"]) for probe in result.report["probes"]} == {("shop.c", 5), ("shop.c", 7)}
    assert "modified  shop.c" in result.output and "return 11;" in result.output


def test_build_and_test_are_the_halves_of_run(project):
    base = shop.create(project)
    shop.break_price(project)
    project.commit()
    assert project.flakecov("build", "--base", base, "--trust-base").status == 0
    result = project.flakecov("test")
    assert (result.status, result.verdict("price")) == (1, "suspect")
    result = project.flakecov("test", "--report-only")
    assert (result.status, result.verdict("price")) == (8, "suspect")
    assert "another base" in project.flakecov("test", "--base", "HEAD").output


def test_a_failed_build_replaces_an_earlier_report(project):
    shop.create(project)
    project.write({"../j.xml": "<testsuites/>"})
    project.edit("shop.c", "return 10;", "return oops;")
    result = project.flakecov("run", "--junit", "../j.xml")
    assert (result.status, result.report["exit_status"], result.tests) == (3, 3, {})
    assert "oops" in result.output
    assert ElementTree.parse(project.root / "../j.xml").getroot().get("errors") == "1"


def test_the_demo_shows_a_regression_and_a_real_race(project):
    done = project.sh(SOURCES / "example/demo", "demo", PATH=f"{FLAKECOV.parent}:{os.environ['PATH']}")
    assert done.returncode == 0, done.stdout
    assert "SUSPECT  Cart.DiscountStartsAtFifty" in done.stdout and "FLAKY  Journal.WritesEntries" in done.stdout
