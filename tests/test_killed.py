"""A command that was killed while it wrote can be run again, and clears up."""

import subprocess
import sys
from pathlib import Path

from file_samples import MT, PE, load, save, taught, unit, xliff
from support import SAMPLE

from fairseq_pepe import storage

__all__ = ["taught"]

DIES_AT_FIRST_WRITE = """
import os, sys
from fairseq_pepe.cli.main import main
os.fsync = lambda _: os._exit(9)
main(sys.argv[1:])
"""


def kill(*arguments):
    command = [sys.executable, "-c", DIES_AT_FIRST_WRITE, *map(str, arguments)]
    assert subprocess.run(command, check=False).returncode == 9
    assert leftovers()


def leftovers():
    return list(Path().rglob("*.partial*"))


def test_a_first_learn(pepe):
    kill("learn", "model", SAMPLE)
    assert "Learned 136" in pepe("learn", "model", SAMPLE).out
    assert not leftovers()


def test_an_edit_in_place(pepe, taught):
    save("a.xlf", xliff(unit(1)))
    save(".a.xlf.0123abcd.partial", "The release left no lock beside it.")
    kill("edit", "model", "a.xlf", "--in-place")
    assert MT in load("a.xlf")
    pepe("edit", "model", "a.xlf", "--in-place")
    assert PE in load("a.xlf")
    assert not leftovers()


def test_a_live_writer_s_file_is_left_alone(pepe, taught):
    save("a.xlf", xliff(unit(1)))
    save(".a.xlf.mine.partial", "Not ours.")
    with storage.writing(Path("a.xlf")) as file:
        file.write("The slower writer")
        pepe("edit", "model", "a.xlf", "--in-place")
    assert load("a.xlf") == "The slower writer"
    assert leftovers() == [Path(".a.xlf.mine.partial")]
