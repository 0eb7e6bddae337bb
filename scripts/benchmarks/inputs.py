"""Time odd inputs at a size and at four times that size. Steady work takes four times as long.

python scripts/benchmarks/inputs.py
"""

import argparse
import contextlib
import io
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import openpyxl
from openpyxl.styles import Font

from fairseq_pepe import PostEditor
from fairseq_pepe.cli.main import main as pepe

LESSONS = [
    ("My phone is new.", "Mein Handy ist neu.", "Mein Telefon ist neu."),
    ("The phone has 4GB.", "Das Handy hat 4GB frei.", "Das Telefon hat 4 GB frei."),
    ("It takes 8GB.", "Es braucht 8GB Platz.", "Es braucht 8 GB Platz."),
    ('Say "yes".', 'Sag "ja" dazu.', "Sag „ja“ dazu."),
]
REPEATS = {"Handy ": 1000, "4GB ": 900, '"ja" ': 600, "🇩🇪": 16_000, "<b>": 1600, " ": 80_000}


def edit_and_learn(piece: str, folder: Path, size: int) -> None:
    with contextlib.closing(PostEditor.load(folder / "model")) as editor:
        mt = f"Das {piece * size} ist da."
        edited = editor.edit("The phone is here.", mt)
        editor.learn("The phone is here.", mt, f"{edited.text} Gut.", user="another")


def edit_file(folder: Path, name: str) -> None:
    with contextlib.redirect_stderr(io.StringIO()) as log:
        words = ["edit", folder / "model", folder / name, "-o", folder / f"edited-{name}"]
        if pepe([*map(str, words)]):
            raise SystemExit(log.getvalue())


def subtitles(folder: Path, size: int) -> None:
    cues = (f"{n}\n00:00:0{n},000 --> 00:00:0{n},900\nDas Handy.\n" for n in (1, 2))
    (folder / "a.srt").write_text(("\n" * size).join(cues), encoding="utf-8")
    edit_file(folder, "a.srt")


def sheet(folder: Path, size: int) -> None:
    book = openpyxl.Workbook()
    book.active.append(["src", "mt"])
    for row in range(2, size + 2):
        book.active.append([f"Phone {row}", f"Das Handy {row}"])
        book.active[f"XFD{row}"].font = Font(bold=True)
    book.save(folder / "a.xlsx")
    edit_file(folder, "a.xlsx")


CASES: dict[str, tuple[Callable[[Path, int], None], int]] = {
    **{repr(piece): (partial(edit_and_learn, piece), size) for piece, size in REPEATS.items()},
    "blank lines in an SRT": (subtitles, 400_000),
    "styled cells in XFD": (sheet, 1000),
}


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    for name, (run, size) in CASES.items():
        with tempfile.TemporaryDirectory() as scratch:
            with contextlib.closing(PostEditor.load(Path(scratch, "model"), create=True)) as editor:
                for lesson in LESSONS:
                    editor.learn(*lesson)
            times = []
            for count in (2, size // 4, size):  # The first run only imports.
                start = time.process_time()
                run(Path(scratch), count)
                times.append(1000 * (time.process_time() - start))
        _, small, large = times
        print(f"{name:22} {size:7,} {large:6.0f} ms, {large / small:4.1f} times a quarter's")


if __name__ == "__main__":
    main()
