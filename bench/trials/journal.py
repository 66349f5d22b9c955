"""Results are appended as they come, so a tool that is started again goes on where it stopped."""

import csv
import json
from pathlib import Path
from typing import Any

Record = dict[str, Any]


class Journal:
    def __init__(self, path: Path) -> None:
        self.path = path
        path.touch()
        whole_lines = path.read_bytes().rpartition(b"\n")
        with path.open("r+b") as file:
            file.truncate(len(whole_lines[0] + whole_lines[1]))
        self.records: dict[str, Record] = {}
        for line in whole_lines[0].splitlines():
            record = json.loads(line)
            self.records[record["id"]] = record

    def add(self, record: Record) -> None:
        self.records[record["id"]] = record
        with self.path.open("a") as file:
            file.write(json.dumps(record) + "\n")


def write_csv(path: Path, rows: list[Record]) -> None:
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, list({column: None for row in rows for column in row}))
        writer.writeheader()
        writer.writerows(rows)


def write_summary(work: Path, summary: Record) -> None:
    text = json.dumps(summary, indent=2)
    (work / "summary.json").write_text(text + "\n")
    print(text)
