"""Glossaries: a table of terms, or TBX."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from lxml import etree

from fairseq_pepe.errors import PepeError, file_error
from fairseq_pepe.formats.options import FileOptions
from fairseq_pepe.formats.table import Row, read_rows
from fairseq_pepe.text.languages import language_tag
from fairseq_pepe.text.segments import Term

MAX_TERM = 200
"""In characters."""

_NAMES = {"src": ("src", "source", "term"), "pe": ("pe", "target", "translation")}
_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"
_REJECTED = ("deprecated", "superseded", "notrecommended", "obsolete")


def read_terms(path: Path, user: str | None, project: str, options: FileOptions) -> list[Term]:
    """`user` and `project` fill in where the file names none."""
    if path.suffix.lower() in (".tbx", ".xml"):
        return list(_read_tbx(path, user, project, options.languages))
    rows = [row for row in read_rows([path], (), options) if "".join(row.cells).strip()]
    return [
        _term(
            row.place,
            row.text("user").strip() or user,
            row.text("project").strip() or project,
            [_cell(row, "src"), _cell(row, "pe"), *row.text("mt").split("|")],
        )
        for row in rows
    ]


def _cell(row: Row, column: str) -> str:
    found = [name for name in _NAMES[column] if row.get(name) is not None]
    if len(found) != 1:
        raise PepeError(
            f"{row.place}: give one column for the source term, src, and one for its "
            "translation, pe. Name them in the header, or with --src-column and --pe-column."
        )
    return row.text(found[0])


def _term(place: str, user: str | None, project: str, texts: list[str]) -> Term:
    src, pe, *wrong = (text.strip() for text in texts)
    if not (src and pe):
        raise PepeError(f"{place}: the term or its translation is blank. Fill it in.")
    if max(map(len, (src, pe, *wrong))) > MAX_TERM:
        raise PepeError(f"{place}: a term has more than {MAX_TERM} characters. Shorten it.")
    return Term(user, project, src, pe, tuple(filter(None, wrong)))


def _read_tbx(
    path: Path, user: str | None, project: str, languages: tuple[str, str] | None
) -> Iterator[Term]:
    parser = etree.XMLParser(resolve_entities=False, no_network=True, load_dtd=False)
    try:
        root = etree.fromstring(path.read_bytes(), parser)
    except OSError as error:
        raise file_error(path, error, "Name a TBX file.") from error
    except etree.XMLSyntaxError as error:
        raise PepeError(f"{path}: not well-formed XML ({error.msg}). Export it again.") from error
    entries = [(entry, _sections(entry)) for entry in root.iter("{*}termEntry", "{*}conceptEntry")]
    present = list(dict.fromkeys(tag for _, sections in entries for tag in sections))
    source, target = _choose(path, present, root.get(_LANGUAGE, ""), languages)
    for entry, sections in entries:
        place = f"{path}, line {entry.sourceline}"
        if next(entry.iter(etree.Entity), None) is not None:
            raise PepeError(
                f"{place}: it uses an XML entity, which is never expanded. Spell it out."
            )
        targets = sorted(sections.get(target, []), key=lambda term: "preferred" not in term[1])
        wrong = [text for text, status in targets if any(word in status for word in _REJECTED)]
        for right in [text for text, _ in targets if text not in wrong][:1]:
            for src, _ in sections.get(source, []):
                yield _term(place, user, project, [src, right, *wrong])


def _sections(entry: Any) -> dict[str, list[tuple[str, str]]]:
    """Map each language of an entry to its terms, each with its status."""
    sections: dict[str, list[tuple[str, str]]] = {}
    for section in entry.iter("{*}langSet", "{*}langSec"):
        for term in section.iter("{*}term"):
            notes = term.getparent().iter(
                "{*}termNote", "{*}administrativeStatus", "{*}usageStatus"
            )
            status = "".join(note.text or "" for note in notes).lower().replace(" ", "")
            if text := " ".join("".join(term.itertext()).split()):
                sections.setdefault(language_tag(section.get(_LANGUAGE, "")), []).append(
                    (text, status)
                )
    return sections


def _choose(
    path: Path, present: list[str], main: str, languages: tuple[str, str] | None
) -> tuple[str, str]:
    """Take the named pair, or else the file's own language and the only other one."""

    def like(wanted: str) -> list[str]:
        wanted = language_tag(wanted)
        near = [tag for tag in present if tag.split("-")[0] == wanted.split("-")[0]]
        return [wanted] if wanted in present else near

    if not present:
        raise PepeError(f"{path}: it holds no TBX terms. Export it as TBX, or as a table.")
    sources = like(languages[0] if languages else main)
    targets = like(languages[1]) if languages else [tag for tag in present if tag not in sources]
    if len(sources) != 1 or len(targets) != 1 or sources == targets:
        raise PepeError(
            f"{path}: its languages are {', '.join(present[:20])}. "
            "Choose two with --languages SOURCE TARGET."
        )
    return sources[0], targets[0]
