"""Scripts that stand in for the compilers, to log their commands or add to them."""

import os
from pathlib import Path

from trials.process import Environment


def compilers_behind(folder: Path, before: str = "", flags: str = "") -> Environment:
    """CC and CXX for scripts that run the shell command `before`, and then the compiler with `flags` added."""
    folder.mkdir(exist_ok=True)
    environment = {}
    for variable, name in (("CC", "cc"), ("CXX", "c++")):
        script = folder / name
        script.write_text(f'#!/bin/sh\n{before}\nexec {os.environ.get(variable, name)} "$@" {flags}\n')
        script.chmod(0o755)
        environment[variable] = str(script)
    return environment
