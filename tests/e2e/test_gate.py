"""The gate, metrics and merging on a history of real runs."""

import shop


def test_a_flake_that_coverage_proved_counts_in_the_metrics(project):
    shop.create(project)
    assert project.flakecov("run").status == 0
    project.edit("shop.c", "return 10;", "return abs(-10);")
    project.commit()
    project.flake.touch()
    assert project.flakecov("run", "--retries", "0").verdict("flake") == "flaky"
    flake = project.flakecov("stats").tests["flake"]
    assert (flake["runs"], flake["proven_flakes"], flake["flake_rate"], flake["priority"]) == (2, 1, 0.5, 1)


def test_a_quarantined_test_cannot_block_but_a_change_that_breaks_it_is_named(project):
    project.flakecov("quarantine", "add", "price", "--reason", "rounding", "--owner", "ana")
    shop.create(project)
    assert project.flakecov("run").status == 0
    shop.break_price(project)
    first = project.flakecov("run")
    assert (first.status, first.verdict("price"), first.tests["price"]["blocking"]) == (0, "suspect", False)
    assert "rounding" in first.output and "BROKE" not in first.output
    again = project.flakecov("run", "--retries", "3")
    assert again.status == 0 and "THE CHANGE BROKE A QUARANTINED TEST: price" in again.output
    project.flakecov("quarantine", "add", "price", "--owner", "ana", "--expires", "2001-01-01")
    expired = project.flakecov("run")
    assert expired.status == 1 and "quarantine has expired" in expired.output


def test_only_a_new_test_is_on_probation(project):
    project.write({"flakecov.toml": "[gate]\nprobation = true\n"})
    shop.create(project)
    assert project.flakecov("run").status == 0
    project.edit("CMakeLists.txt", "add_test(flake", "add_test(new false)\nadd_test(flake")
    run = project.flakecov("run")
    assert (run.status, run.verdict("new")) == (0, "suspect") and "probation" in run.output
    shop.break_price(project)
    assert project.flakecov("run").status == 1
    assert project.flakecov("stats").tests["new"]["state"] == "probation"


def test_merged_shards_are_a_base(project, tmp_path):
    shop.create(project)
    stores = [tmp_path / f"shard-{shard}.db" for shard in (1, 2)]
    for shard, store in enumerate(stores, 1):
        assert project.flakecov("run", "--shard", f"{shard}/2", "--store", store).status == 0
    partial = project.flakecov("merge", "--require-all-shards", stores[0])
    assert partial.status == 1 and "missing shard 2/2" in partial.output
    assert project.flakecov("merge", "--require-all-shards", *stores).status == 0
    shop.break_price(project)
    project.flake.touch()
    run = project.flakecov("run", "--retries", "0")
    assert (run.verdict("price"), run.verdict("flake")) == ("suspect", "flaky")
