import pytest
from hypothesis import given, settings, strategies
from support import awkward_text

from fairseq_pepe.search.cursor import moves, write_script
from fairseq_pepe.text import markup
from fairseq_pepe.text.chunks import join_chunks, split_segment
from fairseq_pepe.text.diffs import edits_between, splice, word_distance
from fairseq_pepe.text.markup import find_markup, protect, unprotect
from fairseq_pepe.text.segments import Edit


@pytest.mark.parametrize(
    ("text", "markup"),
    [
        ('<g id="1">Los<x id="a>b"/></g>', ['<g id="1">', '<x id="a>b"/>', "</g>"]),
        ("%1$s hat { $n } in {path} [X7X]", ["%1$s", "{ $n }", "{path}", "[X7X]"]),
        ("%(name)s, %.2f, %1 und ${HOME}, $USER", ["%(name)s", "%.2f", "%1", "${HOME}", "$USER"]),
        ("{{ a }} {n, plural, one {# Datei}}", ["{{ a }}", "{n, plural, one {", "#", "}}"]),
        ("{1>Speichern<1} und{2}", ["{1>", "<1}", "{2}"]),
        (
            "An sie@example.org, https://example.org/Sie?du=1.",
            ["sie@example.org", "https://example.org/Sie?du=1"],
        ),
        ("{\\an8}- Wer?\\N- Ich ♪\r\n&amp;", ["{\\an8}", "\\N", "♪", "\r", "\n", "&amp;"]),
        (
            "<Ärger> %L1 %.*f b@x.рф (www.a.org/x_(y))",
            ["<Ärger>", "%L1", "%.*f", "b@x.рф", "www.a.org/x_(y)"],
        ),
        ("<3 Sie sind toll -> und/oder z.B./usw.", []),
        ("3 < 5 und 7 > 2, 50%ige Lösung, 5 % sind [lacht] $5", []),
    ],
)
def test_markup_is_found(text, markup):
    assert find_markup(text) == markup


@given(text=awkward_text)
def test_protection_can_be_undone(text):
    markup = []
    assert unprotect(protect(text, markup), markup) == text


@given(before=awkward_text, after=awkward_text)
def test_edits_turn_one_text_into_the_other(before, after):
    assert splice(before, edits_between(before, after)) == after


def test_edits_cover_whole_words_and_nothing_else():
    assert edits_between("Mein  Handy, neu", "Mein  Handys, neu") == (Edit(6, 11, "Handys"),)


def test_distance_counts_characters_only_where_a_script_has_no_spaces():
    assert word_distance("我的手机坏了", "我的电话坏了") == 2
    assert word_distance("내 핸드폰이 고장", "내 휴대전화가 고장") == 1


@given(src=awkward_text, mt=awkward_text, window=strategies.integers(8, 40))
def test_chunks_fit_the_window_and_lose_nothing(tokeniser, src, mt, window):
    chunks = split_segment(tokeniser, window, src, mt)
    assert all(0 < len(chunk.mt) <= window and len(chunk.src) <= window for chunk in chunks)
    assert join_chunks(tokeniser, mt, [(chunk.place, chunk.mt) for chunk in chunks]) == mt
    assert not splice(mt, [Edit(c.place.start, c.place.end, "") for c in chunks]).strip()


def test_a_long_triplet_is_cut_at_the_same_sentences_on_every_side(tokeniser):
    src, mt, pe = (
        " ".join(form.format(number) for number in range(12))
        for form in ("My phone is {}.", "Mein Handy ist {}.", "Mein neues Mobiltelefon ist {}.")
    )
    chunks = split_segment(tokeniser, 20, src, mt, pe)
    assert len(chunks) > 3
    for chunk in chunks:
        draft = tokeniser.decode(chunk.mt)
        assert draft.startswith("Mein")
        assert tokeniser.decode(chunk.pe) == draft.replace("Handy", "neues Mobiltelefon")
        assert tokeniser.decode(chunk.src) == draft.replace("Mein Handy ist", "My phone is")


def test_a_cut_never_falls_inside_markup(tokeniser):
    tag = '<a title="eins. zwei. drei. vier. fünf.">'
    chunks = split_segment(tokeniser, 8, "", f"qqqqqq{tag}qqqqqq")
    assert [item for chunk in chunks for item in chunk.place.markup] == [tag]


related_words = strategies.lists(
    strategies.sampled_from(
        [
            "kauf",
            "kaufen",
            "kaufst",
            "kaufte",
            "Sie",
            " ",
            " ",
            " ",
            "-",
            "한국",
            "한국똠",
            "한똠",
            "中文",
        ]
    ),
    max_size=12,
).map("".join)


@settings(max_examples=300)
@given(mt=related_words | awkward_text, pe=related_words | awkward_text)
def test_a_script_spells_pe_and_uses_up_mt(tokeniser, mt, pe):
    draft = tokeniser.encode(mt)
    script, cursor = write_script(tokeniser, draft, tokeniser.encode(pe)), 0
    for piece in script:
        cursor += moves(piece, [*draft, tokeniser.sep][cursor], tokeniser.skip)
    assert tokeniser.decode(script) == pe
    assert cursor == len(draft)


@pytest.mark.parametrize("stem", ["kauf", "lern", "spiel"])
@pytest.mark.parametrize("tokeniser", ["bert", "xlm-roberta"], indirect=True)
def test_a_change_of_ending_is_written_alike_for_every_stem(tokeniser, stem):
    mt, pe = tokeniser.encode(f"{stem}en Sie"), tokeniser.encode(f"{stem}st Du")
    ending = [tokeniser.ids["<back:2>"], *tokeniser.encode_ending("st")]
    assert write_script(tokeniser, mt, pe) == [mt[0], *ending, tokeniser.skip, pe[1]]


@given(awkward_text)
def test_the_quick_test_for_markup_misses_none(text):
    for sample in (text, text + " WWW.a.org", "Mailto:x " + text):
        assert find_markup(sample) == markup._pattern(sample).findall(sample)
