"""The Debian package and the tarball, unpacked away from the build."""

import shop
from project import PREFIX


def test_both_packages_run_the_main_job_from_any_folder(project, tmp_path):
    done = project.sh("cpack", "--config", PREFIX / "CPackConfig.cmake", "-B", tmp_path / "packages")
    assert done.returncode == 0, done.stdout
    (deb,) = (tmp_path / "packages").glob("*.deb")
    (tarball,) = (tmp_path / "packages").glob("*.tar.gz")
    depends = project.sh("dpkg-deb", "--field", deb, "Depends").stdout
    for package in ("libclang-cpp", "libclang-common", "libgit2", "libsqlite3"):
        assert package in depends

    place = tmp_path / "any where"
    place.mkdir()
    assert project.sh("dpkg-deb", "--extract", deb, place).returncode == 0
    assert project.sh("tar", "-xf", tarball, "-C", place).returncode == 0
    prefixes = list(place.iterdir())
    assert len(prefixes) == 2

    shop.create(project)
    shop.break_price(project)
    project.flake.touch()
    for prefix in prefixes:
        assert list(prefix.glob("share/man/man1/flakecov.1*"))
        notice = (prefix / "share/doc/flakecov/copyright").read_text()
        assert "Permission is hereby granted" in notice and "Chart.js" in notice
        done = project.sh(prefix / "bin/flakecov", "run", "--base", "HEAD", "--trust-base")
        assert "SUSPECT  price" in done.stdout and "FLAKY  flake" in done.stdout, done.stdout
