"""A file in memory, for a caller that collects the final texts itself."""

import io
from collections.abc import Sequence
from itertools import islice

from fairseq_pepe.formats import registry
from fairseq_pepe.formats.editable import open_editable
from fairseq_pepe.formats.options import DEFAULTS, FileOptions
from fairseq_pepe.formats.source import Source
from fairseq_pepe.formats.units import Skipped

_MOST_BYTES = 100 << 20
"""Of a workbook once unpacked. Its strings are all read before its first row."""


class Upload:
    def __init__(
        self, name: str, data: bytes, options: FileOptions = DEFAULTS, most_units: int = 2**30
    ) -> None:
        """Read the file, whose name's ending tells its format. Raises PepeError if it is bad.

        Reading stops at the first unit past `most_units`, and the caller must then refuse the file.
        """
        source, skipped = Source(name, data, _MOST_BYTES), Skipped()
        self._file = open_editable({"mt": source}, registry.format_of(source, options), options)
        self.units = list(islice(self._file.units(), most_units + 1))
        """The segments that `pepe edit` would edit."""
        if len(self.units) <= most_units:
            self._file.survey(skipped)
        self.skipped = dict(skipped.counts)
        """How many were left out, for each reason."""

    def write(self, texts: Sequence[str]) -> bytes:
        """Return the file with a text for each unit. Raises PepeError if one does not fit."""
        output = io.BytesIO()
        answers = ((unit, {"ape": text}) for unit, text in zip(self.units, texts, strict=True))
        self._file.write(answers, output)
        return output.getvalue()
