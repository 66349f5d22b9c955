"""What other users of the machine, and readers of the store and the reports, must not get to see."""

import sqlite3
from contextlib import closing

import zstandard

import library
from faults import break_price_anew, default_store
from project import FLAKECOV


def stored_records(project):
    with closing(sqlite3.connect(default_store(project))) as database:
        return b"".join(zstandard.decompress(data) for table in ("results", "details", "blobs")
                        for (data,) in database.execute(f"SELECT data FROM {table}"))


def test_secrets_in_options_urls_and_many_lines_are_masked(project):
    project.env |= {"DATABASE_URL": "postgres://user:hidden-url@db/x", "MYSQL_PWD": "hidden-pwd",
                    "DEPLOY_KEY": "-----BEGIN-----\nhidden-line\n-----END-----"}
    script = 'echo $1 $DATABASE_URL $MYSQL_PWD https://me:hidden-literal@host; echo "$DEPLOY_KEY" | sed "s/^/ /"; false'
    library.create(project, "add_test(leaks sh ${CMAKE_SOURCE_DIR}/t.sh ${DB_PASSWORD})", **{"t.sh": script})
    assert project.flakecov("build", "-DDB_PASSWORD=hidden-option").status == 0
    result = project.flakecov("test")
    assert "postgres://user:***@db/x" in result.output
    assert b"hidden-" not in stored_records(project) + f"{result.output}{result.report}".encode()


def test_masking_neither_makes_nor_hides_a_change(project):
    # This secret is also a part of the checkout's path.
    project.env["CI_TOKEN"] = project.root.parent.name
    library.create(project, """
        file(WRITE ${CMAKE_BINARY_DIR}/secret.h "#define LENGTH sizeof \\"${DB_PASSWORD}\\"\\n")
        target_include_directories(shop PRIVATE ${CMAKE_BINARY_DIR})
        target_compile_definitions(shop PRIVATE FLAG="${DB_PASSWORD}")
        """, **{"price.c": '#include "secret.h"\n'
                           'int price(int n) { return n > 100 ? 1800 : LENGTH + sizeof FLAG - 12; }'})
    library.record(project, "-DDB_PASSWORD=hidden-one")
    assert b"hidden-" not in stored_records(project)
    project.commit()
    project.flake.touch()
    assert project.flakecov("run", "-DDB_PASSWORD=hidden-one").verdict("flake") == "flaky"
    assert project.flakecov("run", "-DDB_PASSWORD=hidden-other").verdict("flake") == "suspect"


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
    stored = stored_records(project)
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
