"""Stores that cannot be used, and stores that somebody has prepared to do harm."""

import os
import random
import sqlite3
from contextlib import closing, contextmanager

import cbor2
import xxhash
import zstandard

import library
from faults import break_price_anew, count_whole_runs, create_with_base, default_store
from project import FLAKECOV


@contextmanager
def edit_store(project):
    with closing(sqlite3.connect(default_store(project))) as database, database:
        yield database


def put_blob(database, contents):
    key = xxhash.xxh3_128_hexdigest(contents)
    database.execute("REPLACE INTO blobs VALUES(?, ?)", (key, zstandard.compress(contents)))
    return key


def assert_refused(project, cause, *command):
    store = default_store(project)
    before = store.read_bytes()
    done = project.sh(*command)
    assert done.returncode == 2 and cause in done.stdout, done.stdout
    assert store.read_bytes() == before and list(store.parent.glob("history.db*")) == [store]


def test_a_foreign_newer_or_damaged_store_is_refused_and_left_alone(project):
    create_with_base(project)
    store = default_store(project)
    whole = store.read_bytes()
    version = 60  # its place in SQLite's header
    for cause, contents in [("not a flakecov store", b"<html>404</html>"),
                            ("newer flakecov", whole[:version] + (99).to_bytes(4, "big") + whole[version + 4:]),
                            ("damaged", whole[:len(whole) // 2]),
                            ("damaged", whole[:8192] + b"x" * (len(whole) - 8192))]:
        store.write_bytes(contents)
        for words in (["run"], ["stats"], ["explain", "price"], ["prune", "--keep-runs", "1"]):
            assert_refused(project, cause, FLAKECOV, *words)


def test_damage_in_a_large_store_is_found_before_anything_is_written(project):
    create_with_base(project)
    with edit_store(project) as database:
        put_blob(database, random.Random(1).randbytes(3 << 20))
    whole = default_store(project).read_bytes()
    # A clean commit with another manifest has the most to write.
    project.write({"CMakeLists.txt": library.CMAKE + "target_compile_definitions(shop PRIVATE OTHER)"})
    project.commit()
    for rows in ("results SET data = substr(data, 1, 12)",
                 "blobs SET data = substr(data, 1, 20) WHERE key IN (SELECT manifest FROM runs)",
                 "blobs SET data = substr(data, 1, 20) WHERE key IN (SELECT schedule FROM runs)"):
        default_store(project).write_bytes(whole)
        with edit_store(project) as database:
            database.execute("UPDATE " + rows)
        assert_refused(project, "damaged", FLAKECOV, "run")


def test_a_read_only_store_is_refused_before_the_build_but_can_be_read(project):
    create_with_base(project)
    break_price_anew(project)
    program = project.root / ".flakecov/build/shop"
    built = program.read_bytes()
    default_store(project).chmod(0o444)
    bound_by_modes = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"] * (os.geteuid() == 0)
    assert_refused(project, "read-only", *bound_by_modes, FLAKECOV, "run")
    assert program.read_bytes() == built
    assert "passed" in project.sh(*bound_by_modes, FLAKECOV, "explain", "price").stdout
    default_store(project).chmod(0o644)
    library.assert_told_apart(project.flakecov("run"))
    assert count_whole_runs(project) == 2


def tamperings(outside, content_key):
    """Fields of a unit, each of which would run `trap` or write beside it if it were trusted."""
    trap, climb = str(outside / "trap"), "../" * 20 + str(outside)[1:]
    return [{"compiler": trap, "output": str(outside / "kept"), "codegen_flags": ["-wrapper", trap, f"-B{outside}"]},
            {"generated": {name: content_key for name in (f"{climb}/new.h", f"/{climb}/other.h", f"{outside}/kept")}},
            {"generated": {"/made.h": f"{climb}/new"}},
            {"preprocessor_flags": ["-wrapper", trap]},
            {"preprocessor_flags": ["-MD", f"-MF{outside}/new.d"]},
            {"preprocessor_flags": [f"@{outside}/flags"]},
            {"source": f"-o{outside}/new.i"}]


def test_a_hostile_store_runs_nothing_and_writes_nothing_outside(project, tmp_path):
    outside = tmp_path / "outside"
    outside.mkdir()
    planted = {"trap": f"#!/bin/sh\ntouch {outside}/ran\n", "kept": "mine", "flags": f"-wrapper {outside}/trap"}
    for name, text in planted.items():
        (outside / name).write_text(text)
    (outside / "trap").chmod(0o755)
    create_with_base(project)
    # A conditional makes the pass ask the real compiler about the base too.
    project.edit("price.c", "int price", "#ifdef __clang__\nint unused;\n#endif\nint price")
    project.edit("price.c", "n * RATE", "n")
    with edit_store(project) as database:
        (stored,) = database.execute("SELECT data FROM blobs JOIN runs ON key = manifest").fetchone()
        manifest = cbor2.loads(zstandard.decompress(stored))
        content_key = put_blob(database, b"int planted;\n")
        database.execute("UPDATE runs SET uid = ?, branch = ?", (f"../../../../{outside}/run", f"$({outside}/trap)"))
    for fields in tamperings(outside, content_key):
        with edit_store(project) as database:
            tampered = manifest | {"units": [unit | fields for unit in manifest["units"]],
                                   "links": [link | {"output": f"{outside}/kept"} for link in manifest["links"]]}
            database.execute("UPDATE runs SET manifest = ? WHERE id = 1", (put_blob(database, cbor2.dumps(tampered)),))
        (project.root / "price.c").touch()
        result = project.flakecov("run")
        assert result.status == 1 and result.verdict("price") in ("suspect", "unknown"), result.output
    with edit_store(project) as database:
        database.execute("UPDATE tests SET name = ? || name, program = ?", (f"../../../../{outside}/", str(outside)))
    assert project.sh(FLAKECOV, "dashboard", "--out", tmp_path / "site").returncode == 0
    assert {path.name: path.read_text() for path in outside.iterdir()} == planted
