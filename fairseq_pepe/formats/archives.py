"""Files whose text lies in parts of a zip. No part is ever unpacked under its own name."""

import io
import shutil
import zipfile
from collections.abc import Callable, Mapping
from typing import IO

from fairseq_pepe.formats.source import Source

PartWriter = Callable[[Source, IO[bytes]], None]


def rewrite(source: Source, writers: Mapping[str, PartWriter], output: IO[bytes]) -> None:
    """Copy the archive, and have each writer turn the part of that name into its new content."""
    packed = io.BytesIO()
    with source.open() as file, zipfile.ZipFile(file) as old, zipfile.ZipFile(packed, "w") as new:
        for member in old.infolist():
            entry = zipfile.ZipInfo(member.filename, member.date_time)
            entry.compress_type = zipfile.ZIP_DEFLATED
            with old.open(member) as before, new.open(entry, "w") as after:
                if write := writers.get(member.filename):
                    write(Source(f"{source.name}, {member.filename}", before.read()), after)
                else:
                    shutil.copyfileobj(before, after)
    output.write(packed.getvalue())
