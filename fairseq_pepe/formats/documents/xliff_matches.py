"""Writing suggestions into XLIFF, where a CAT tool shows them among a segment's matches."""

from collections.abc import Callable, Sequence

from fairseq_pepe.formats.patches import Patch
from fairseq_pepe.formats.units import Alternative
from fairseq_pepe.formats.xml_tree import Node, spelled

ORIGIN = "PePe"
GIVEN_ID = "pepe-"
"""Stands before the number of a segment that had no id for a match to refer to."""
_NAMESPACE = "urn:oasis:names:tc:xliff:matches:2.0"
_STANDARD = ("source", "seg-source", "target", "context-group", "count-group", "note", "alt-trans")
_LAST = 1 << 30
"""A rank behind that of a target which is filled at the same place."""

Spell = Callable[[str], str]


def is_ours(match: Node) -> bool:
    return match.get("origin") == ORIGIN


def offer_1(
    unit: Node, name: str, codec: str, spell: Spell, alternatives: Sequence[Alternative]
) -> list[Patch]:
    """They take the place of an earlier run's."""
    p, at = unit.prefix, max(node.end for node in unit.children if node.name in _STANDARD)
    mid = f' mid="{spelled(name, codec)}"' if name else ""
    elements = "".join(
        f'<{p}alt-trans{mid} origin="{ORIGIN}" match-quality="{confidence:.0%}">'
        f"<{p}target>{spell(text)}</{p}target>"
        f'<{p}note from="{ORIGIN}">{spelled(reason, codec)}</{p}note></{p}alt-trans>'
        for text, confidence, reason in alternatives
    )
    old = (node for node in unit.all("alt-trans") if is_ours(node) and node.get("mid") == name)
    return [*(Patch(node.start, node.end, "") for node in old), Patch(at, at, elements, _LAST)]


def offer_2(
    unit: Node,
    segment: Node,
    name: str,
    codec: str,
    spell: Spell,
    alternatives: Sequence[Alternative],
) -> list[Patch]:
    patches, p, read = [], unit.prefix, unit.window.read
    if not segment.get("id"):
        at = segment.start + len(f"<{p}segment".encode())
        patches.append(Patch(at, at, f' id="{GIVEN_ID}{name}"'))
    reference = f"#{segment.get('id') or GIVEN_ID + name}"
    if group := next((node for node in unit.all("matches") if node.children), None):
        m, at = group.prefix, group.inner[1]
        old = (node for node in group.children if is_ours(node) and node.get("ref") == reference)
        patches += [Patch(node.start, node.end, "") for node in old]
    else:
        # Each of the unit's segments gives the same two.
        m, at = "mtc:", unit.inner[0]
        patches.append(Patch(at, at, f'<mtc:matches xmlns:mtc="{_NAMESPACE}">', 0))
        patches.append(Patch(at, at, "</mtc:matches>", _LAST))
    source = segment.all("source")[0]
    data = "".join(read(node.start, node.end) for node in unit.all("originalData"))
    elements = "".join(
        f'<{m}match ref="{spelled(reference, codec)}" type="other" origin="{ORIGIN}" '
        f'similarity="100" matchQuality="{100 * confidence:.0f}">{data}'
        f"{read(source.start, source.end)}<{p}target>{spell(text)}</{p}target></{m}match>"
        for text, confidence, _ in alternatives
    )
    return [*patches, Patch(at, at, elements, 1 + unit.children.index(segment))]
