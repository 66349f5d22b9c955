"""Feeds a project's history through `flakecov import`."""

from datetime import datetime, timedelta, timezone
from xml.sax.saxutils import quoteattr

from project import FLAKECOV

NOW = datetime.now(timezone.utc)
BODIES = {"P": "", "F": "<failure message={}/>", "FP": "<flakyFailure message={}/>", "S": "<skipped/>"}


def import_run(project, attempts_by_name, hours_ago=1, commit=None, message="timed out"):
    cases = "".join(f"<testcase name={quoteattr(name)} time='2'>{BODIES[attempts].format(quoteattr(message))}"
                    "</testcase>" for name, attempts in attempts_by_name.items())
    report = project.root.parent / "junit.xml"
    report.write_text(f"<testsuite>{cases}</testsuite>")
    time = (NOW - timedelta(hours=hours_ago)).isoformat()
    done = project.sh(FLAKECOV, "import", "--commit", commit or f"c{hours_ago}", "--time", time, report)
    assert done.returncode == 0, done.stdout
    return done.stdout
