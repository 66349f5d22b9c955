"""Import, stats, alerts, merge and prune, as a user calls them."""

import csv
import json

import pytest

from history import import_run
from project import FLAKECOV


@pytest.fixture
def history(project):
    for hours in range(10, 0, -1):
        import_run(project, {"Net.Retries": "FP" if hours % 2 else "P", "Disk.Broken": "F", "Clean": "P"}, hours)
    return project


def test_stats_give_a_table_json_and_csv(history):
    stats = history.flakecov("stats", "--csv", "stats.csv")
    fields = ("runs", "reliability", "stability", "priority", "state")
    assert stats.status == 0
    assert [stats.tests["Net.Retries"][field] for field in fields] == [10, 50, 100, 1, "gating"]
    assert [stats.tests["Disk.Broken"][field] for field in fields] == [10, 100, 0, 2, "gating"]
    assert [stats.tests["Clean"][field] for field in fields] == [10, 100, 100, None, "gating"]
    assert "50.0% of the time with no retry, 25.0% with one" in stats.output
    assert "in c10..c9" in stats.output
    rows = list(csv.DictReader((history.root / "stats.csv").read_text().splitlines()))
    assert [(row["name"], row["priority"]) for row in rows] == [("Net.Retries", "1"), ("Disk.Broken", "2"),
                                                                ("Clean", "")]


def test_the_same_report_is_imported_once_and_git_sees_nothing(project):
    head = project.commit()
    assert "Imported" in import_run(project, {"a": "P"}, commit="HEAD")
    assert "already" in import_run(project, {"a": "P"}, commit=head[:8])
    assert project.flakecov("stats").tests["a"]["runs"] == 1
    assert project.git("status", "--porcelain") == ""


def test_one_bad_report_imports_nothing(project):
    project.write({"good.xml": "<testsuite><testcase name='a'/></testsuite>", "cut.xml": "<testsuite><testc"})
    refused = project.flakecov("import", "good.xml", "cut.xml")
    assert refused.status == 2 and "cut.xml" in refused.output
    assert project.flakecov("stats").tests == {}
    assert not (project.root / ".flakecov").exists()


def test_secrets_in_a_report_are_masked(project):
    project.env["API_TOKEN"] = "hunter2hunter2"
    import_run(project, {"a": "F"}, message="sent hunter2hunter2")
    assert project.flakecov("stats").tests["a"]["failure_groups"][0]["message"] == "sent ***"


def test_alerts_reach_the_output_the_status_and_a_command(history):
    history.write({"flakecov.toml": """
        [alerts]
        min_reliability = 90
        command = 'cp "$FLAKECOV_ALERTS" sent.json'
        """})
    stats = history.flakecov("stats")
    assert stats.status == 0 and "ALERT Net.Retries: reliability 50.0" in stats.output
    sent = json.loads((history.root / "sent.json").read_text())
    assert [alert["test"] for alert in sent["alerts"]] == ["Net.Retries"]
    assert history.flakecov("stats", "--fail-on-alert").status == 1
    assert history.flakecov("stats", "--fail-on-alert", "--min-reliability", "50").status == 0
    assert history.flakecov("stats", "--alert-command", "exit 7").status == 2


def test_quarantine_is_added_listed_and_removed(history):
    history.git("config", "user.email", "ana@example.org")
    assert history.flakecov("quarantine", "add", "Clean").status == 2
    assert history.flakecov("quarantine", "add", "Net.Retries").status == 0
    entry = history.flakecov("quarantine", "list").tests["Net.Retries"]
    assert (entry["reason"], entry["owner"]) == ("failed in 5 of 10 runs in 30 days", "ana@example.org")
    assert history.flakecov("stats").tests["Net.Retries"]["state"] == "quarantined"
    assert history.flakecov("quarantine", "remove", "Net.Retries").status == 0
    assert history.flakecov("stats").tests["Net.Retries"]["state"] == "gating"


def test_probation_is_set_in_the_settings_file(project):
    import_run(project, {"old": "P"}, 2)
    import_run(project, {"old": "P", "new": "P"}, 1)
    assert "1 more test could not block: new" in project.flakecov("stats").output
    project.write({"flakecov.toml": "[gate]\nprobation = true\n"})
    assert {name: test["state"] for name, test in project.flakecov("stats").tests.items()} == {
        "old": "gating", "new": "probation"}


def test_merge_is_safe_to_repeat_and_leaves_its_sources_alone(history):
    source = history.root / ".flakecov" / "history.db"
    before = source.read_bytes()
    assert history.flakecov("merge", "--store", "all.db", source, "absent.db").status == 2
    assert history.flakecov("merge", "--store", "all.db", source).report["added"] == 10
    assert history.flakecov("merge", "--store", "all.db", source, "all.db").report["added"] == 0
    assert history.flakecov("stats", "--store", "all.db").tests["Net.Retries"]["reliability"] == 50
    assert source.read_bytes() == before


def test_runs_are_pruned_only_as_asked(history):
    import_run(history, {"Clean": "P"}, 24 * 50)
    assert history.sh(FLAKECOV, "prune").returncode == 2
    assert "Would remove 1 run" in history.sh(FLAKECOV, "prune", "--keep-days", "30", "--dry-run").stdout
    assert history.flakecov("stats", "--window", "90").tests["Clean"]["runs"] == 11
    assert history.flakecov("prune", "--keep-days", "30").report["removed"] == 1
    assert history.flakecov("stats", "--window", "90").tests["Clean"]["runs"] == 10


def test_the_dashboard_takes_the_common_option_for_json(history):
    assert history.flakecov("dashboard", "--out", "../site").report["index"].endswith("/site/index.html")


def test_a_damaged_store_is_refused_and_left_as_it_is(history):
    store = history.root / ".flakecov" / "history.db"
    damaged = store.read_bytes()[:10000]
    store.write_bytes(damaged)
    for words in (["stats"], ["import", "../junit.xml"], ["dashboard", "--out", "site"], ["prune", "--keep-runs", "1"]):
        done = history.sh(FLAKECOV, *words)
        assert done.returncode == 2 and "damaged" in done.stdout
    assert store.read_bytes() == damaged
