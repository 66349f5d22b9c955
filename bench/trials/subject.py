"""The project under trial, as the command line describes it."""

import argparse
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Callable

from trials.process import TrialError
from trials.repository import Repository


@dataclass
class Subject:
    repository: Repository
    work: Path
    flakecov: Path
    jobs: int
    source_dir: str
    definitions: list[str]
    build_args: list[str]
    test_args: list[str]
    build_command: str | None
    test_command: str | None


def make_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("repository", type=Path, help="a git repository; it is only read")
    parser.add_argument("--work", type=Path, required=True, help="the folder for clones and results; reuse to resume")
    parser.add_argument("--flakecov", default="flakecov", help="the program to try (default: the one on PATH)")
    group = parser.add_argument_group("how to build and test, as for flakecov run")
    group.add_argument("-j", "--jobs", type=int, default=1)
    group.add_argument("--source-dir", default=".", metavar="DIR")
    group.add_argument("-D", "--define", action="append", default=[], metavar="NAME=VALUE")
    group.add_argument("--build-arg", action="append", default=[], metavar="ARG")
    group.add_argument("--test-arg", action="append", default=[], metavar="ARG")
    group.add_argument("--build", metavar="COMMAND", help="a shell command, in place of CMake or Meson")
    group.add_argument("--test", metavar="COMMAND", help="a shell command; it goes with --build")
    return parser


def run_tool(parser: argparse.ArgumentParser, tool: Callable[[Subject, argparse.Namespace], bool]) -> None:
    """Exits with 0 if the tool returns true, 1 if it found a fault, and 2 if it could not do its work."""
    options = parser.parse_args()
    flakecov = shutil.which(options.flakecov)
    if not flakecov:
        parser.error(f"{options.flakecov} was not found: name the program with --flakecov")
    if bool(options.build) != bool(options.test):
        parser.error("--build and --test go together")
    options.work.mkdir(parents=True, exist_ok=True)
    subject = Subject(Repository(options.repository.resolve()), options.work.resolve(), Path(flakecov).resolve(),
                      options.jobs, options.source_dir, ["-D" + text for text in options.define], options.build_arg,
                      options.test_arg, options.build, options.test)
    try:
        sys.exit(0 if tool(subject, options) else 1)
    except TrialError as error:
        parser.exit(2, f"{parser.prog}: {error}\n")
    except KeyboardInterrupt:
        parser.exit(130, f"{parser.prog}: stopped; the same command resumes\n")
