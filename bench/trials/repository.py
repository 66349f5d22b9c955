"""Git repositories. The user's own is only read: every build happens in a clone."""

import subprocess
from pathlib import Path

from trials.process import TrialError

HEADERS = (".h", ".hh", ".hpp", ".hxx", ".inl", ".ipp")
CODE = (".c", ".cc", ".cpp", ".cxx", *HEADERS)


class Repository:
    def __init__(self, root: Path) -> None:
        self.root = root

    def git(self, *words: str, given: str = "") -> str:
        done = subprocess.run(["git", "-C", self.root, *words], input=given.encode(errors="surrogateescape"),
                              capture_output=True)
        if done.returncode != 0:
            raise TrialError(f"git {' '.join(words)}: {done.stderr.decode(errors='replace').strip()}")
        return done.stdout.decode(errors="surrogateescape")

    def clone(self, root: Path) -> "Repository":
        if not (root / ".git").exists():
            self.git("clone", "--quiet", "--shared", ".", str(root))
        return Repository(root)

    def commit_all(self) -> None:
        """For a project that a tool has made up."""
        self.git("init", "--quiet")
        self.git("add", ".")
        self.commit("Start")

    def commit(self, message: str) -> None:
        self.git("-c", "user.name=bench", "-c", "user.email=bench@example.org", "-c", "commit.gpgSign=false",
                 "commit", "--quiet", "--no-verify", "-m", message)

    def commit_patch(self, patch: str) -> None:
        self.git("apply", "--index", "--whitespace=nowarn", given=patch)
        self.commit("Apply a patch")

    def resolve(self, revision: str) -> str:
        return self.git("rev-parse", "--verify", revision + "^{commit}").strip()

    def check_out(self, commit: str) -> None:
        self.git("checkout", "--quiet", "--force", "--detach", commit)

    def files(self, commit: str) -> list[str]:
        return self.git("ls-tree", "-rz", "--name-only", commit).split("\0")[:-1]

    def changed_files(self, base: str, head: str) -> list[str]:
        return self.git("diff", "-z", "--name-only", "--no-renames", base, head).split("\0")[:-1]

    def steps(self, commit_range: str, code_only: bool) -> list[tuple[str, str]]:
        """Each commit of BASE..HEAD along first parents, oldest first, after the one that is its base."""
        commits = self.git("rev-list", "--first-parent", "--reverse", commit_range, "--").split()
        if ".." not in commit_range or not commits:
            raise TrialError(f"{commit_range} is no range of commits: write it as BASE..HEAD")
        start = self.resolve(commits[0] + "^")
        if code_only:
            commits = [commit for commit in commits if has_code(self.changed_files(commit + "^", commit))]
        return list(zip([start, *commits], commits))


def has_code(files: list[str]) -> bool:
    return any(file.endswith(CODE) for file in files)
