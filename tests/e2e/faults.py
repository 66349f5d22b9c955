"""What the tests of faults share: a regression that must never be excused, and a look into the store."""

import itertools
import os
import sqlite3
from contextlib import closing

import library
from project import FLAKECOV

# A longer trial sets this to try more moments and sizes.
THOROUGHNESS = int(os.environ.get("FAULT_THOROUGHNESS", 1))
WRONG_RATES = itertools.count(11)


def create_with_base(project, *words, **env):
    library.create(project)
    library.record(project, *words, **env)


def break_price_anew(project):
    """Each call leaves work for the build."""
    project.write({"price.h": library.SOURCES["price.h"].replace("RATE 9", f"RATE {next(WRONG_RATES)}")})
    project.flake.touch()


def default_store(project):
    return project.root / ".flakecov/history.db"


def count_whole_runs(project, store=None):
    store = store or default_store(project)
    if not store.exists():
        return 0
    # flakecov itself must be the one to recover the store.
    opened = project.sh(FLAKECOV, "stats", "--store", store)
    assert opened.returncode == 0, opened.stdout
    with closing(sqlite3.connect(store)) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        runs = database.execute("SELECT id FROM runs ORDER BY id").fetchall()
        for table in ("results", "details"):
            assert database.execute(f"SELECT run FROM {table} ORDER BY run").fetchall() == runs
        named = {key for keys in database.execute("SELECT manifest, schedule FROM runs") for key in keys if key}
        assert named <= {key for (key,) in database.execute("SELECT key FROM blobs")}
    return len(runs)
