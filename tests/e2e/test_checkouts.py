"""The same change, in every kind of checkout."""

import pytest

import library
from project import Project


def clone(project, folder, *options):
    other = Project(project.root.parent / folder / "repo")
    other.sh("rm", "-rf", ".git")
    project.git("config", "uploadpack.allowFilter", "true")
    project.git("config", "uploadpack.allowAnySHA1InWant", "true")
    other.git("clone", "-q", *options, f"file://{project.root}", ".")
    other.flake.touch()
    return other


@pytest.fixture
def broken(project):
    """A recorded base, a broken commit on top of it, and the options that name the store."""
    base = library.create(project, **{"docs/guide.md": "A guide.\n"})
    store = ["--store", project.root.parent / "history.db"]
    library.record(project, *store)
    library.break_price(project)
    project.commit()
    return base, store


def test_a_shallow_clone_names_the_base_that_it_lacks(project, broken):
    base, store = broken
    shallow = clone(project, "shallow", "--depth", "1")
    assert shallow.flakecov("run", *store).verdict("flake") == "unknown"
    refused = shallow.flakecov("run", *store, "--base", base)
    assert refused.status == 2 and "git fetch" in refused.output and base in refused.output
    shallow.git("fetch", "-q", "--depth", "1", "origin", base)
    library.assert_told_apart(shallow.flakecov("run", *store, "--base", base))


def test_a_sparse_blobless_clone_at_another_path_with_spaces_and_accents(project, broken):
    other = clone(project, "d\u00e9j\u00e0 vu", "--filter=blob:none", "--sparse")
    assert not (other.root / "docs").exists()
    library.assert_told_apart(other.flakecov("run", *broken[1]))


def test_a_linked_work_tree_on_a_detached_merge(project, broken):
    base, store = broken
    project.git("worktree", "add", "-q", "--detach", "../linked", base)
    project.root = project.root.parent / "linked"
    project.git("merge", "-q", "--no-ff", "-m", "merge", "main")
    library.assert_told_apart(project.flakecov("run", *store))


def test_a_change_inside_a_submodule(project):
    module = Project(project.root.parent / "module")
    library.create(module)
    project.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", module.root, "shop")
    project.write({"CMakeLists.txt": "cmake_minimum_required(VERSION 3.20)\nproject(top C)\n"
                                     "enable_testing()\nadd_subdirectory(shop)\n"})
    project.commit()
    library.record(project)
    project.edit("shop/price.h", "RATE 9", "RATE 8")
    project.flake.touch()
    library.assert_told_apart(project.flakecov("run"))
    project.git("-C", "shop", "commit", "-qam", "break")
    project.commit()
    library.assert_told_apart(project.flakecov("run"))


def test_a_header_behind_a_link(project):
    library.create(project, **{"rates/old.h": "#define RATE 9\n", "rates/new.h": "#define RATE 8\n"})
    (project.root / "price.h").unlink()
    (project.root / "price.h").symlink_to("rates/old.h")
    project.commit()
    library.record(project)
    project.flake.touch()
    project.edit("rates/old.h", "9", "7")
    library.assert_told_apart(project.flakecov("run"))
    project.git("checkout", "rates")
    (project.root / "price.h").unlink()
    (project.root / "price.h").symlink_to("rates/new.h")
    assert project.flakecov("run").verdict("price") == "suspect"


def test_line_endings_that_git_converts(project, broken):
    other = clone(project, "windows", "-c", "core.autocrlf=true")
    assert b"\r\n" in (other.root / "price.c").read_bytes()
    library.assert_told_apart(other.flakecov("run", *broken[1]))
