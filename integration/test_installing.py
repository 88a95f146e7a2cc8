"""Skep does its main job from each kind of installation, in an empty folder outside the checkout."""

import subprocess
import tarfile

import pytest

from harness import ROOT, Server, skep_binary

pytestmark = pytest.mark.slow


def assert_serves_the_sample(binary, folder, monkeypatch):
    folder.mkdir()
    monkeypatch.chdir(folder)
    monkeypatch.setenv("SKEP_BIN", str(binary))
    with Server(folder, "--sample") as server:
        days = server.connect("sample").rows("SELECT busi_date FROM holding GROUP BY busi_date ORDER BY busi_date")
        assert days == [("2017-03-15",), ("2017-03-16",), ("2017-03-17",)]


def test_the_release_archive(tmp_path, monkeypatch):
    monkeypatch.setenv("SKEP_BIN", str(skep_binary()))
    with tarfile.open(subprocess.check_output([ROOT / "scripts" / "package", tmp_path], text=True).strip()) as archive:
        archive.extractall(tmp_path / "unpacked", filter="data")
    (folder,) = (tmp_path / "unpacked").iterdir()
    assert all((folder / name).stat().st_size for name in ("LICENSE", "conf/skep.toml", "completions/_skep"))
    assert_serves_the_sample(folder / "bin" / "skep", tmp_path / "empty", monkeypatch)


def test_cargo_install_from_git(tmp_path, monkeypatch):
    command = ["cargo", "install", "--locked", "--git", ROOT.as_uri(), "--root", tmp_path, "skep"]
    subprocess.run(command, cwd=tmp_path, check=True)
    assert_serves_the_sample(tmp_path / "bin" / "skep", tmp_path / "empty", monkeypatch)
