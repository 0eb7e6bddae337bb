"""Opening CAT and subtitle files, and choosing their segments."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator

from fairseq_pepe.errors import PepeError
from fairseq_pepe.formats import kinds, po, subtitles, tmx, xliff, xml_tree
from fairseq_pepe.formats.options import CONFIRMED, LOCKED, NOT_MT, UNCONFIRMED, FileOptions
from fairseq_pepe.formats.source import Source
from fairseq_pepe.formats.timing import match_cues
from fairseq_pepe.formats.units import Document, Skipped, Unit
from fairseq_pepe.text.languages import is_language

_WHY = {
    CONFIRMED: "confirmed",
    UNCONFIRMED: "unconfirmed",
    LOCKED: "locked",
    NOT_MT: "typed, changed by hand or from a translation memory",
}


def open_document(source: Source, kind: str, options: FileOptions) -> Document:
    source.check_size()
    if kind in kinds.SUBTITLES:
        return subtitles.read(source, kind, options)
    if kind == "po":
        return po.read(source, options.encoding)
    root = xml_tree.root_name(source)
    if root not in ("xliff", "tmx", ""):
        raise PepeError(f"{source.name}: its root is <{root[:40]}>. Export it as XLIFF or TMX.")
    if (root or kind) == "tmx":
        return tmx.read(source, options.languages and options.languages[0])
    return xliff.read(source)


def to_edit(units: Iterable[Unit], options: FileOptions, skipped: Skipped) -> Iterator[Unit]:
    def kinds_of(unit: Unit) -> Iterator[str]:
        if unit.is_locked:
            yield LOCKED
        if unit.is_confirmed:
            yield CONFIRMED
        elif unit.is_mt is False:
            yield NOT_MT

    return choose(units, kinds_of, options, skipped)


def with_sources(cues: Iterable[Unit], source: Source, options: FileOptions) -> list[Unit]:
    """Give each cue the source text of its time."""
    cues = list(cues)
    found = at_times(cues, source, options)
    uses = Counter(position for texts in found for position in texts)
    for cue, texts in zip(cues, found, strict=True):
        cue.src = subtitles.join_lines(list(texts.values()))
        cue.shares_source = any(uses[position] > 1 for position in texts)
    return cues


def choose(
    units: Iterable[Unit],
    kinds_of: Callable[[Unit], Iterable[str]],
    options: FileOptions,
    skipped: Skipped,
) -> Iterator[Unit]:
    first = ""
    for unit in units:
        language = unit.languages[1]
        if not unit.text.strip():
            skipped.add(unit.place, "with no translation")
        elif options.languages and not all(
            not tag or is_language(tag, wanted)
            for tag, wanted in zip(unit.languages, options.languages, strict=True)
        ):
            skipped.add(unit.place, "in other languages")
        elif barred := [kind for kind in kinds_of(unit) if kind not in options.include]:
            skipped.add(unit.place, _WHY[barred[0]], f"--include {','.join(barred)} takes these.")
        else:
            first = first or language
            if (
                language
                and language != first
                and not options.languages
                and not is_language(language, first)
            ):
                raise PepeError(
                    f"{unit.place}: the file translates {unit.languages[0]} into both {first} and "
                    f"{language}. Choose with --languages SOURCE TARGET."
                )
            unit.user = "" if options.ignore_names else unit.user.strip()
            yield unit


def open_other(source: Source, options: FileOptions, expected: tuple[str, ...]) -> Iterator[Unit]:
    kind = kinds.kind_of(source, options.format)
    if kind not in expected:
        raise PepeError(
            f"{source.name}: not the same kind of file as the one it goes with. "
            f"Give {' or '.join(map(str.upper, expected))}."
        )
    return (unit for unit in open_document(source, kind, options).units if unit.text.strip())


def read_cues(source: Source, options: FileOptions) -> list[Unit]:
    return list(open_other(source, options, kinds.SUBTITLES))


def at_times(cues: list[Unit], source: Source, options: FileOptions) -> list[dict[int, str]]:
    """For each cue, give the positions and texts of another file's cues at its time."""
    others = read_cues(source, options)
    found: list[dict[int, str]] = [{} for _ in cues]
    for ours, theirs in match_cues(cues, others):
        texts = {n: others[n].text for n in theirs}
        for n in ours:
            found[n] = texts
    return found
