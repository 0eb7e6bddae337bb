"""The inline codes of XLIFF and TMX, as the marks <1>, </1> and <2/>.

Codes are numbered in the order of the source. So a sentence reads the same in any file and format.
"""

import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from itertools import count
from xml.sax.saxutils import escape

from fairseq_pepe.formats import xml_tree
from fairseq_pepe.formats.patches import Atom, Patch, Unfit, respell
from fairseq_pepe.formats.xml_tree import CDATA_END, CDATA_START, Node
from fairseq_pepe.text.markup import stand_in

_PAIRED, _OPENING, _CLOSING = ("g", "pc", "hi"), ("bpt", "bx", "sc"), ("ept", "ex", "ec")
_MARK = re.compile(r"</?\d+/?>")
_LITERAL_MARK = re.compile(rb"(?:<|&lt;|&#0*60;|&#x0*3[cC];)/?(\d{1,9})")
_BROKEN = "it would lose or break an inline code"


class Codes:
    """Reads one segment's source and translations."""

    def __init__(self, source: Node, codec: str) -> None:
        self._source, self._codec = source, codec
        self._numbers: dict[tuple[str, str, int], int] = {}
        self._free: Iterator[int] | None = None
        self.src = self.read(source)

    def read(self, node: Node) -> str:
        return "".join(text for text, _ in self._atoms(node)) if node.children else node.text

    def patch(self, target: Node, text: str) -> list[Patch]:
        atoms = self._atoms(target)
        ours, theirs = _codes(atoms), _codes(self._atoms(self._source))
        spellings = theirs | ours
        marks = [mark for mark in _MARK.findall(text) if mark in spellings]
        is_whole = sorted(marks) in (sorted(ours), sorted(theirs))
        if not is_whole or not _is_in_order(marks, spellings):
            raise Unfit(_BROKEN)
        # As one character, a code is kept or moved whole.
        used = {*text, *"".join(text for text, _ in atoms)}
        free = (letter for letter in map(stand_in, count()) if letter not in used)
        letters = dict(zip(spellings, free, strict=False))
        table = {ord(letters[mark]): spelling for mark, spelling in spellings.items()}

        def spell(added: str, before: list[str]) -> str:
            escaped = "".join(table.get(ord(c)) or self._escape(c) for c in added)
            written = "".join(before) if escaped != added else ""
            if written.rfind(CDATA_START) > written.rfind(CDATA_END):
                return CDATA_END + escaped + CDATA_START
            return escaped

        old = [(letters.get(part, part), spelling) for part, spelling in atoms]
        new = _MARK.sub(lambda mark: letters.get(mark[0], mark[0]), text)
        content = respell(old, new, spell)
        if "]]>" in text and not xml_tree.is_well_formed(content):
            content = respell(self._escaped(old), new, spell)
        if not xml_tree.is_well_formed(content):
            raise Unfit(_BROKEN if marks else "it writes a character that XML cannot hold")
        return [Patch(*target.inner, content)]

    def _escaped(self, atoms: list[Atom]) -> Iterator[Atom]:
        """Do without CDATA and a bare ">", next to which an edit can spell a stray "]]>"."""
        for text, spelling in atoms:
            if text == spelling:
                yield from ((letter, self._escape(letter)) for letter in text)
            elif spelling not in (CDATA_START, CDATA_END):
                yield text, spelling

    def _escape(self, character: str) -> str:
        escaped = escape(character, {"\r": "&#13;"})
        return escaped.encode(self._codec, "xmlcharrefreplace").decode(self._codec)

    def _atoms(self, segment: Node) -> list[Atom]:
        seen: Counter[tuple[str, str]] = Counter()
        opened: dict[str, int] = {}

        def number(node: Node, role: str) -> int:
            name = role, node.get("x") or node.get("id") or node.get("i") or node.text
            seen[name] += 1
            return self._number((*name, seen[name]))

        def walk(parent: Node) -> Iterator[Atom]:
            read, (done, end) = parent.window.read, parent.inner
            for node in parent.children:
                yield from xml_tree.atoms_of(read(done, node.start))
                done = node.end
                whole = read(node.start, done)
                link = node.get("i") or node.get("rid") or node.get("startRef") or node.get("id")
                if node.name in ("sm", "em") or _is_deleted(node):
                    yield "", whole
                elif _is_note(node):
                    yield from [("", node.tag), *walk(node), ("", read(node.inner[1], done))]
                elif node.name in _PAIRED and whole != node.tag:
                    n = number(node, "pair")
                    closing = read(node.inner[1], done)
                    yield from [(f"<{n}>", node.tag), *walk(node), (f"</{n}>", closing)]
                elif node.name in _OPENING:
                    opened[link] = number(node, "pair")
                    yield f"<{opened[link]}>", whole
                elif node.name in _CLOSING and link in opened:
                    yield f"</{opened.pop(link)}>", whole
                else:
                    yield f"<{number(node, node.name)}/>", whole
            yield from xml_tree.atoms_of(read(done, end))

        return list(walk(segment))

    def _number(self, key: tuple[str, str, int]) -> int:
        if self._free is None:
            taken = _literal_numbers(self._source.window.data)
            self._free = (number for number in count(1) if number not in taken)
        if key not in self._numbers:
            self._numbers[key] = next(self._free)
        return self._numbers[key]


def without_codes(text: str) -> str:
    return _MARK.sub("", text).strip()


@lru_cache(maxsize=1)
def _literal_numbers(unit: bytes) -> set[int]:
    """Find what the text itself spells like a mark."""
    return set(map(int, _LITERAL_MARK.findall(unit)))


def _codes(atoms: list[Atom]) -> dict[str, str]:
    return {text: spelling for text, spelling in atoms if text != spelling and len(text) > 1}


def _is_in_order(marks: list[str], spellings: dict[str, str]) -> bool:
    """Each pair opens before it closes, and pairs that are one element do not cross."""
    seen: set[str] = set()
    elements: list[str] = []
    for mark in marks:
        seen.add(mark)
        if mark.startswith("</"):
            opening = f"<{mark[2:]}"
            if opening not in seen or (spellings[mark][1] == "/" and elements.pop() != opening):
                return False
        elif spellings.get(f"</{mark[1:]}", "").startswith("</"):
            elements.append(mark)
    return True


def _is_deleted(node: Node) -> bool:
    """Tell a tracked deletion, in Trados or memoQ."""
    return node.get("mtype") == "x-sdl-deleted" or node.extra("tctype") == "del"


def _is_note(node: Node) -> bool:
    """Tell a mark that comments on text, and leaves it open to editing."""
    return node.name == "mrk" and node.get("mtype") != "protected" and node.get("translate") != "no"
