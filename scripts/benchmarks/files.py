"""Time and peak memory of reading and editing files, at a size and at ten times that size.

    python scripts/benchmarks/files.py [--megabytes 200] [--rows 100000]

The text is made up here.
"""

import argparse
import tempfile
from pathlib import Path

from common import PEPE, measure


def texts(number: int) -> tuple[str, str]:
    return (
        f"Before you restart device {number}, save your work and put the phone on its charger.",
        f"Sichern Sie Ihre Arbeit und laden Sie das Handy, bevor Sie Gerät {number} neu starten.",
    )


def write_tmx(path: Path, megabytes: int) -> Path:
    with path.open("w", encoding="utf-8") as file:
        file.write('<tmx version="1.4"><header srclang="en"/><body>\n')
        number = size = 0
        while size < megabytes * 10**6:
            code = '<ph x="1">&lt;br/></ph>' * (number % 10 == 0)
            variants = "".join(
                f'<tuv xml:lang="{language}"><seg>{text}{code}</seg></tuv>\n'
                for language, text in zip(("en", "de"), texts(number), strict=True)
            )
            size += file.write(f'<tu creationdate="20200101T000000Z">\n{variants}</tu>\n')
            number += 1
        file.write("</body></tmx>\n")
    return path


def write_rows(folder: Path, count: int) -> None:
    with (
        (folder / "a.tsv").open("w", encoding="utf-8") as table,
        (folder / "src").open("w", encoding="utf-8") as sources,
        (folder / "mt").open("w", encoding="utf-8") as drafts,
    ):
        table.write("src\tmt\n")
        for src, mt in map(texts, range(count)):
            table.write(f"{src}\t{mt}\n")
            sources.write(f"{src}\n")
            drafts.write(f"{mt}\n")


def pepe(folder: Path, *arguments: object) -> tuple[float, float]:
    """Return the processor's seconds, and the peak in MB."""
    cost = measure(PEPE, *arguments, folder=folder)
    return cost.seconds, cost.megabytes


def run(megabytes: int, rows: int) -> dict[str, tuple[float, float]]:
    with tempfile.TemporaryDirectory() as name:
        folder, found = Path(name), {}
        lesson = "src\tmt\tpe\nMy phone.\tMein Handy ist neu.\tMein Telefon ist neu.\n"
        (folder / "teach.tsv").write_text(lesson, encoding="utf-8")
        pepe(folder, "learn", "model", "teach.tsv")
        if rows:
            write_rows(folder, rows)
            found["edit, TSV"] = pepe(folder, "edit", "model", "a.tsv")
            found["edit, lines"] = pepe(folder, "edit", "model", "--src", "src", "--mt", "mt")
        if megabytes:
            memory = write_tmx(folder / "a.tmx", megabytes)
            found["edit, TMX"] = pepe(folder, "edit", "model", memory, "-o", "b.tmx")
            found["learn, TMX"] = pepe(folder, "learn", "model", memory)
        return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=200)
    parser.add_argument("--rows", type=int, default=100_000)
    arguments = parser.parse_args()
    small = run(arguments.megabytes // 10, arguments.rows // 10)
    for name, (seconds, peak) in run(arguments.megabytes, arguments.rows).items():
        tenth = small[name]
        print(
            f"{name:12} {tenth[0]:6.1f} s, {tenth[1]:5.0f} MB; ten times as much: {seconds:6.1f} s"
            f" ({seconds / tenth[0]:.1f}x), {peak:5.0f} MB ({peak / tenth[1]:.1f}x)"
        )


if __name__ == "__main__":
    main()
