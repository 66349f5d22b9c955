"""What CMake does with a project's files. Their text names few targets and tests, since loops make most of them."""

import json
from dataclasses import dataclass, field
from pathlib import Path


@dataclass
class Trace:
    lines: dict[str, set[int]] = field(default_factory=dict)  # where a command was run, by file
    # Each of these is by the CMakeLists.txt that can set their properties.
    targets: dict[str, list[str]] = field(default_factory=dict)
    tests: dict[str, list[str]] = field(default_factory=dict)

    def ran(self, file: str, line: int) -> bool:
        """Without a trace, anything may have."""
        return not self.lines or line in self.lines.get(file, ())


def read_trace(log: Path, root: Path) -> Trace:
    trace, folder_file = Trace(), ""
    for entry in map(json.loads, log.read_text(errors="replace").splitlines()):
        if not Path(entry.get("file", "")).is_relative_to(root):
            continue
        file, command, words = str(Path(entry["file"]).relative_to(root)), entry["cmd"].lower(), entry["args"]
        trace.lines.setdefault(file, set()).add(entry["line"])
        if file.endswith("CMakeLists.txt"):
            folder_file = file
        if command in ("add_executable", "add_library") and not {"ALIAS", "IMPORTED", "INTERFACE"} & set(words):
            trace.targets.setdefault(folder_file, []).append(words[0])
        elif command == "add_test":
            trace.tests.setdefault(folder_file, []).append(words[1] if words[0] == "NAME" else words[0])
    return trace
