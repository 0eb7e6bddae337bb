"""Writing post-edits as a translation memory, in TMX 1.4b."""

import logging
import re
from collections.abc import Sequence
from importlib.metadata import version
from typing import IO
from xml.sax.saxutils import escape, quoteattr

from fairseq_pepe.formats.documents.inline import marks_of
from fairseq_pepe.formats.documents.tmx import OWN, UNKNOWN
from fairseq_pepe.formats.xml_tree import UNWRITABLE
from fairseq_pepe.text.segments import Triplet
from fairseq_pepe.text.words import guess_language

logger = logging.getLogger(__name__)

_ESCAPED_MARK = re.compile(r"&lt;(/?)(\d+)(/?)&gt;")


def write_tmx(rows: Sequence[Triplet], languages: Sequence[str] | None, output: IO[bytes]) -> None:
    """`languages` names the source's, and the translation's for rows that have none."""
    corrected = {(r.project, r.language, r.context, r.src, r.pe) for r in rows if r.mt}
    usable = [row for row in rows if row.src.strip()]
    if len(usable) < len(rows):
        logger.warning("Skipped %d with no source, which TMX needs.", len(rows) - len(usable))
    source, target = languages or _guessed(usable)
    lines = [
        '<?xml version="1.0" encoding="UTF-8"?>\n<tmx version="1.4">',
        f'<header creationtool="fairseq-pepe" creationtoolversion="{version("fairseq-pepe")}" '
        f'datatype="plaintext" segtype="sentence" o-tmf="fairseq-pepe" adminlang="en" '
        f"srclang={quoteattr(_spelled(source))}/>\n<body>",
        *(
            _unit(r, source, r.language or target)
            for r in usable
            if r.mt or (r.project, r.language, r.context, r.src, r.pe) not in corrected
        ),
        "</body>\n</tmx>\n",
    ]
    text, count = UNWRITABLE.subn(" ", "\n".join(lines))
    if count:
        logger.warning(
            "Warning: XML cannot hold %d control characters, which became spaces.", count
        )
    output.write(text.encode())


def _guessed(rows: Sequence[Triplet]) -> tuple[str, str]:
    """The source's language is not stored, and a CAT tool will not import a memory without it."""
    sides = [row.src for row in rows], [row.pe for row in rows if not row.language]
    source, target = (guess_language(" ".join(side[-200:])) or UNKNOWN for side in sides)
    found = f"{source} and {target}" if sides[1] else f"{source} for the source"
    logger.info("Going by the text, the memory has %s. Or give --languages SOURCE TARGET.", found)
    return source, target


def _unit(row: Triplet, source: str, target: str) -> str:
    facts = {"mt": row.mt, "project": row.project, "context": row.context}
    has_codes = _has_sound_codes(row)
    return "\n".join(
        [
            f"<tu changeid={quoteattr(row.user)}>" if row.user else "<tu>",
            *(f'  <prop type="x-{OWN}{k}">{_escaped(v)}</prop>' for k, v in facts.items() if v),
            *(
                f"  <tuv xml:lang={quoteattr(_spelled(language))}><seg>"
                f"{_ESCAPED_MARK.sub(_code, _escaped(text)) if has_codes else _escaped(text)}"
                "</seg></tuv>"
                for language, text in ((source, row.src), (target, row.pe))
            ),
            "</tu>",
        ]
    )


def _has_sound_codes(row: Triplet) -> bool:
    """Say whether its marks would be read back from codes as they are. If not, they stay text."""
    src, pe = marks_of(row.src), marks_of(row.pe)
    firsts = [mark for mark in src if mark[1] != "/"]
    expected = [m for mark in firsts for m in (mark, f"</{mark[1:]}")[: 2 - mark.endswith("/>")]]
    return (
        [mark.strip("</>") for mark in firsts] == [str(n + 1) for n in range(len(firsts))]
        and sorted(src) == sorted(pe) == sorted(expected)
        and all(
            side.index(f"<{m[2:]}") < n
            for side in (src, pe)
            for n, m in enumerate(side)
            if m[1] == "/"
        )
    )


def _code(mark: re.Match[str]) -> str:
    closes, number, is_alone = mark.groups()
    if closes:
        return f'<ept i="{number}"/>'
    return f'<ph x="{number}"/>' if is_alone else f'<bpt i="{number}" x="{number}"/>'


def _escaped(text: str) -> str:
    return escape(text, {"\r": "&#13;"})


def _spelled(tag: str) -> str:
    """As BCP 47 recommends: zh-Hant-TW."""
    base, *rest = tag.replace("_", "-").split("-")
    return "-".join([base.lower(), *(p.upper() if len(p) == 2 else p.title() for p in rest)])
