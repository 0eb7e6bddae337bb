"""What Windows and macOS need, as far as it shows anywhere. test_windows.py has the rest."""

import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
from serving import TAUGHT
from support import SAMPLE, parse_table, write_table

from fairseq_pepe import storage


def test_wildcards_name_files_and_nothing_else(pepe):
    Path("jobs [1]").mkdir()
    for name in ("a.tsv", "b.tsv", "c.csv", "~$a.tsv", ".hidden.tsv"):
        write_table(Path("jobs [1]", name), [TAUGHT | {"src": name}])
    pepe("learn", "model", "jobs [1]/*.tsv", "--user", "*")
    exported = parse_table(pepe("users", "model", "export", "*").out)
    assert [row["src"] for row in exported] == ["a.tsv", "b.tsv"]
    assert "jobs [1]/?.xlf" in pepe("learn", "model", "jobs [1]/?.xlf", status=2).err


def test_a_file_whose_name_has_a_star_is_that_file(pepe):
    for name in ("a*.tsv", "ab.tsv"):
        write_table(Path(name), [TAUGHT | {"src": name}])
    assert "Learned 1 post-edit" in pepe("learn", "model", "a*.tsv").out


@pytest.mark.parametrize("arguments", [["score", "없음.tsv"], ["없음"]])
def test_errors_are_utf_8_whatever_the_code_page(tmp_path, arguments):
    command = [sys.executable, "-m", "fairseq_pepe", *arguments]
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    done = subprocess.run(command, capture_output=True, cwd=tmp_path, env=environment)
    assert done.returncode == 2
    assert "없음" in done.stderr.decode()


def test_on_macos_a_file_leaves_the_drives_cache_before_it_replaces_another(tmp_path, monkeypatch):
    path, calls = tmp_path / "file", []
    storage.write_text(path, "old")
    fcntl = SimpleNamespace(F_FULLFSYNC=51, fcntl=lambda _, n: calls.append((n, path.read_text())))
    monkeypatch.setitem(sys.modules, "fcntl", fcntl)
    monkeypatch.setattr(storage, "sys", SimpleNamespace(platform="darwin"))
    storage.write_text(path, "new")
    assert (calls, path.read_text()) == ([(51, "old")], "new")


@pytest.fixture
def renaming_as_windows_does(monkeypatch):
    rename, renamed = os.rename, []

    def strictly(old, new):
        mapped = [Path(found.path) for found in psutil.Process().memory_maps()]
        if any(path.is_relative_to(Path(old).resolve()) for path in mapped):
            raise PermissionError(13, "Access is denied", old)
        if os.path.lexists(new):
            raise FileExistsError(17, "File exists", new)
        renamed.append(Path(new).name)
        rename(old, new)

    monkeypatch.setattr(os, "rename", strictly)
    return renamed


@pytest.mark.skipif(sys.platform != "linux", reason="It reads which files are mapped.")
def test_no_folder_is_renamed_while_it_is_mapped(pepe, backbones, renaming_as_windows_does):
    quickly = ("--minutes", 0.05, "--", "--max-update", 2)
    pepe("prepare", SAMPLE, "-o", "data", "--backbone", backbones["bert"], "--clusters", 2)
    pepe("train", SAMPLE, "-o", "model", "--backbone", backbones["bert"], *quickly)
    pepe("train", SAMPLE, "--from", "model", "-o", "copy", *quickly)
    kinds = [name.partition("-")[0] for name in renaming_as_windows_does]
    assert ("data" in kinds, kinds.count("network")) == (True, 2)


def test_fairseq_saves_over_its_last_checkpoint(tmp_path, renaming_as_windows_does):
    import torch

    from fairseq_pepe.compat import fairseq

    for update in (1, 2):
        fairseq.checkpoint_utils.torch_persistent_save(update, str(tmp_path / "last.pt"))
    assert torch.load(tmp_path / "last.pt") == 2
