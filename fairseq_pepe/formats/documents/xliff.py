"""XLIFF 1.2 and 2.x."""

from collections.abc import Iterator
from functools import cache, partial

from fairseq_pepe.errors import PepeError
from fairseq_pepe.formats import xml_tree
from fairseq_pepe.formats.documents import cat_tools
from fairseq_pepe.formats.documents.inline import Codes, without_codes
from fairseq_pepe.formats.options import FileOptions
from fairseq_pepe.formats.patches import Patch, Unfit
from fairseq_pepe.formats.source import Source
from fairseq_pepe.formats.units import Document, Unit, text_document
from fairseq_pepe.formats.xml_tree import Node
from fairseq_pepe.text.languages import language_tag

_MAX_SEGMENTS = 5000
_CONFIRMED = ("translated", "reviewed", "signed-off", "final")
_MT = ("mt-suggestion", "leveraged-mt")
_MATCHED = ("exact-match", "fuzzy-match", "id-match", "leveraged-", "tm-suggestion")


def is_one(source: Source, _: FileOptions) -> bool:
    return xml_tree.root_name(source) == "xliff"


def read(source: Source, _: FileOptions) -> Document:
    xml_tree.require_root(source, "xliff")
    codec = xml_tree.declared_codec(source)
    return text_document(source, codec, _units(source, codec))


def _units(source: Source, codec: str) -> Iterator[Unit]:
    people = cache(partial(cat_tools.phrase_users, source))
    for node, above in xml_tree.read_elements(source, {"trans-unit", "unit"}):
        facts = {k: v for parent in (*above, node) for k, v in parent.attributes.items()}
        place = f"{source.name}, line {node.line}, unit {node.get('id')[:60]}".rstrip()
        languages = (
            language_tag(facts.get("source-language") or facts.get("srcLang", "")),
            language_tag(facts.get("target-language") or facts.get("trgLang", "")),
        )
        file = next((f.get("original") or f.get("id") for f in above if f.name == "file"), "")
        segments = list((_segments_2 if node.name == "unit" else _segments_1)(node))
        if len(segments) > _MAX_SEGMENTS:
            raise PepeError(f"{place}: it has more than {_MAX_SEGMENTS:,} segments. Split it.")
        for name, holder, original, target in segments:
            if original is None:
                raise PepeError(f"{place}: it has no source. Export the file again.")
            codes = Codes(original, codec)
            text = codes.read(target) if target else ""
            if not (without_codes(codes.src) or without_codes(text)):
                continue
            unit = Unit(
                place=f"{place}, segment {name[:20]}" if len(segments) > 1 else place,
                id="\0".join((node.get("id"), name, codes.src.strip())),
                scope=f"{file}\0{languages[1]}",
                src=codes.src,
                text=text,
                languages=languages,
                is_bilingual=True,
                block=node.start,
                is_locked=facts.get("translate") == "no",
            )
            if target:
                is_limited = facts.get("size-unit") == "char" and len(segments) == 1
                width = facts.get("maxwidth", "")[:9] if is_limited else ""
                unit.patch = partial(_patch, codes, target, text, width)
            if node.name == "unit":
                _describe_2(unit, node, holder, codes, is_alone=len(segments) == 1)
            else:
                _describe_1(unit, node, codes, name, is_alone=len(segments) == 1)
                cat_tools.describe(unit, node, codes, name, people)
            if unit.mt is not None and without_codes(unit.mt) != without_codes(text):
                unit.is_mt = False
            yield unit


_Segment = tuple[str, Node, Node | None, Node | None]
"""A segment's name, the element that holds it, its source and its target."""


def _segments_1(node: Node) -> Iterator[_Segment]:
    target = node.find("target")
    sources, targets = _marked(node.find("seg-source")), _marked(target)
    if not sources or (target and not targets and target.inner[0] < target.inner[1]):
        yield "", node, node.find("source"), target
        return
    # In the target's order, which is the order of the patches.
    for name in dict.fromkeys([*targets, *sources]):
        if name in sources:
            yield name, node, sources[name], targets.get(name)


def _marked(node: Node | None) -> dict[str, Node]:
    marks = node.descendants() if node else ()
    return {mark.get("mid"): mark for mark in marks if mark.get("mtype") == "seg"}


def _segments_2(node: Node) -> Iterator[_Segment]:
    for number, segment in enumerate(node.all("segment"), start=1):
        name = segment.get("id") or str(number)
        yield name, segment, segment.find("source"), segment.find("target")


def _describe_1(unit: Unit, node: Node, codes: Codes, name: str, *, is_alone: bool) -> None:
    target = node.find("target") or node
    qualifier = target.get("state-qualifier")
    unit.is_confirmed = node.get("approved") == "yes" or target.get("state") in _CONFIRMED
    if qualifier in _MT or qualifier.startswith(_MATCHED):
        unit.is_mt, unit.from_memory = qualifier in _MT, qualifier not in _MT
    for other in node.all("alt-trans"):
        offered = other.find("target")
        if offered and (is_alone or other.get("mid") == name):
            _add_match(unit, codes.read(offered), is_mt=other.get("origin") == "machine-trans")


def _describe_2(unit: Unit, node: Node, segment: Node, codes: Codes, *, is_alone: bool) -> None:
    unit.is_confirmed = segment.get("state") in _CONFIRMED
    names = {part.get("id") for part in (segment, *segment.descendants())} - {""}
    for match in (match for group in node.all("matches") for match in group.all("match")):
        original, offered = match.find("source"), match.find("target")
        is_here = is_alone or match.get("ref").rpartition("#")[2].removeprefix("t=") in names
        # A match may be for just a part of the segment.
        is_whole = original and without_codes(codes.read(original)) == without_codes(unit.src)
        if offered and is_here:
            _add_match(
                unit, codes.read(offered), is_mt=match.get("type") == "mt" and bool(is_whole)
            )


def _add_match(unit: Unit, text: str, *, is_mt: bool) -> None:
    if is_mt and text.strip():
        unit.mt = unit.mt or text
    if text.strip() == unit.text.strip() and (is_mt or unit.is_mt is None):
        unit.is_mt = is_mt


def _patch(codes: Codes, target: Node, old: str, width: str, text: str) -> list[Patch]:
    if width.isdecimal() and len(without_codes(text)) > max(int(width), len(without_codes(old))):
        raise Unfit(f"it passes the unit's limit of {width} characters")
    return codes.patch(target, text)
