"""What other users of the machine, and readers of the store and the reports, must not get to see."""

import sqlite3
from contextlib import closing

import zstandard

import library
from faults import break_price_anew, default_store
from project import FLAKECOV


def test_secrets_that_a_test_prints_reach_neither_the_store_nor_a_report(project, tmp_path):
    inherited, own = "hunter2-hunter2", "correct-horse"
    project.env |= {"API_TOKEN": inherited, "GIVEN": own}
    library.create(project, """
        add_test(NAME leaks COMMAND sh -c "echo token=$API_TOKEN; echo password=$DB_PASSWORD >&2; exit 1")
        set_tests_properties(leaks PROPERTIES ENVIRONMENT DB_PASSWORD=$ENV{GIVEN})
        """)
    shown = tmp_path / "shown"
    result = project.flakecov("run", "--junit", shown / "junit.xml", "--markdown", shown / "summary.md")
    project.sh(FLAKECOV, "dashboard", "--out", shown / "site").check_returncode()
    with closing(sqlite3.connect(default_store(project))) as database:
        stored = b"".join(zstandard.decompress(data) for table in ("results", "details", "blobs")
                          for (data,) in database.execute(f"SELECT data FROM {table}"))
    assert b"token=***" in stored and b"password=***" in stored
    texts = [stored, default_store(project).read_bytes(), f"{result.output}{result.report}".encode()]
    for text in texts + [path.read_bytes() for path in shown.rglob("*.*")]:
        assert inherited.encode() not in text and own.encode() not in text


def test_temporary_files_are_private_whatever_the_umask_and_none_is_left(project, tmp_path):
    temporary, listing = tmp_path / "temporary", tmp_path / "listing"
    temporary.mkdir()
    look = f"find {temporary} -mindepth 1 -maxdepth 1 -printf '%m %f\\n' >>{listing}"
    compiler = tmp_path / "cc"
    compiler.write_text(f'#!/bin/sh\n{look} 2>/dev/null\nexec gcc "$@"\n')
    compiler.chmod(0o755)
    project.env |= {"TMPDIR": str(temporary), "CC": str(compiler)}
    library.create(project, "add_test(look sh ${CMAKE_SOURCE_DIR}/look.sh)", **{"look.sh": look})
    library.record(project)
    break_price_anew(project)
    listing.unlink()
    assert project.sh("sh", "-c", 'umask 0; exec "$0" run --jobs 1', FLAKECOV).returncode == 1
    seen = dict(reversed(line.split()) for line in listing.read_text().splitlines())
    assert len(seen) >= 3 and set(seen.values()) == {"700"}
    assert list(temporary.iterdir()) == []
