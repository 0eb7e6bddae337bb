"""Real words and whole edits, through the Python API. All sentences are model-written."""

from contextlib import closing

import pytest

from fairseq_pepe import PostEditor
from fairseq_pepe.editing.wording import mend_wording
from fairseq_pepe.rules.rare_forms import common_form
from fairseq_pepe.rules.spelling import NO_WORD, Speller, Spelling
from fairseq_pepe.text.diffs import edits_between, splice
from fairseq_pepe.text.proposals import Proposal, Status
from fairseq_pepe.text.segments import Segment
from fairseq_pepe.text.words import word_list

LESSONS = {
    "de": [
        "Kaufen Sie das Buch heute? | Kaufst du das Buch heute?",
        "Lernen Sie gern Deutsch? | Lernst du gern Deutsch?",
    ],
    "fr": [
        "Vous parlez bien le français. | Tu parles bien le français.",
        "Vous aimez le café noir ? | Tu aimes le café noir ?",
        "Je pense que vous chantez bien. | Je pense que tu chantes bien.",
    ],
    "es": [
        "¿Usted habla español en casa? | ¿Tú hablas español en casa?",
        "Usted tiene un perro grande. | Tú tienes un perro grande.",
        "Creo que usted canta muy bien. | Creo que tú cantas muy bien.",
    ],
    "questions and requests": [
        f"{verb}en Sie {rest}? {verb}en Sie {rest}! | {verb}st du {rest}? {verb} {rest}!"
        for verb in ("Kauf", "Lern", "Such")
        for rest in ("das", "hier", "gern")
    ],
    "a term and its article elsewhere": [
        "Das Auto ist alt. | Das Auto ist alt.",
        "Ich mag das Auto sehr. | Ich mag das Auto sehr.",
        "Ein Wagen ist neu. | Ein Auto ist neu.",
    ],
    "a term whose article stayed": [
        "Die Anwender sind froh. | Die Anwender sind froh.",
        "Der Benutzer ist neu. | Der Anwender ist neu.",
    ],
}


@pytest.fixture(scope="module")
def editor(tmp_path_factory):
    """Each set of lessons is a user."""
    with closing(PostEditor.load(tmp_path_factory.mktemp("w") / "model", create=True)) as editor:
        for user, rows in LESSONS.items():
            for row in rows:
                editor.learn(row.encode().hex(), *row.split(" | "), user=user)
        yield editor


@pytest.mark.parametrize(
    ("user", "mt", "expected"),
    [
        ("de", "Können Sie mir helfen?", "Kannst du mir helfen?"),
        ("de", "Geben Sie mir das Buch?", "Gibst du mir das Buch?"),
        ("de", "Sie machen das gut.", "Du machst das gut."),
        ("questions and requests", "Machen Sie das?", "Machst du das?"),
        ("fr", "Vous regardez la télévision ?", "Tu regardes la télévision ?"),
        ("fr", "Vous ne mangez pas de viande ?", "Tu ne manges pas de viande ?"),
        ("es", "Usted vive en una casa grande.", "Tú vives en una casa grande."),
        ("a term and its article elsewhere", "Der Wagen steht dort.", "Das Auto steht dort."),
        ("a term and its article elsewhere", "Mein Wagen ist rot.", "Mein Auto ist rot."),
        ("a term whose article stayed", "Ich sehe den Benutzer.", "Ich sehe den Anwender."),
    ],
)
def test_an_edit_is_mended_and_made_whole(editor, user, mt, expected):
    assert editor.edit("", mt, user=user).text == expected


@pytest.mark.parametrize(
    ("user", "mt", "why"),
    [
        ("de", "Nehmen Sie das Buch?", NO_WORD),
        ("de", "Sind Sie heute da?", "another word usually changes with it"),
        ("de", "Das ist ein Geschenk für Sie.", "another word usually changes with it"),
        ("de", "Ich glaube, dass wir das machen.", "another word usually changes with it"),
        ("fr", "Vous pouvez venir ce soir ?", NO_WORD),
        ("fr", "Je vous aime beaucoup.", "changed with it"),
        ("es", "Este regalo es para usted.", "changed with it"),
        ("a term and its article elsewhere", "Ich sehe den Wagen.", "not after «den»"),
    ],
)
def test_what_cannot_be_mended_is_neither_made_nor_suggested(editor, user, mt, why):
    result = editor.edit("", mt, user=user, explain=True)
    assert (result.text, result.suggestions) == (mt, ())
    assert any(why in item.why for item in result.declined), result.declined


def test_a_swap_is_not_made_in_a_kind_of_clause_where_the_user_writes_something_else(editor):
    segment = Segment("questions and requests", "", "Machen Sie das!")
    advice = {"network": [Proposal(edits_between(segment.mt, "Machst du das!"), 5.0, "network")]}
    (mended,) = mend_wording(editor._pipeline.knowledge, [segment], [advice])[0]["network"]
    assert mended.status is Status.VETOED


@pytest.mark.parametrize(
    ("proposed", "expected"),
    [
        ("Könnst du mir helfen?", "Kannst du mir helfen?"),
        ("Können du mir helfen?", "Kannst du mir helfen?"),
        ("Können Sie mir beistehen?", "Können Sie mir beistehen?"),
        ("Können Sie mir behulfzen?", None),
    ],
)
def test_the_networks_words_are_judged_too(editor, proposed, expected):
    segment = Segment("de", "Can you help me?", "Können Sie mir helfen?")
    advice = {"network": [Proposal(edits_between(segment.mt, proposed), 5.0, "network")]}
    (mended,) = mend_wording(editor._pipeline.knowledge, [segment], [advice])[0]["network"]
    is_vetoed = mended.status is Status.VETOED
    assert (None if is_vetoed else splice(segment.mt, mended.edits)) == expected


@pytest.mark.parametrize(
    ("language", "old", "made_up", "expected"),
    [
        ("de", "lernen", "lernst", ("lernst", Spelling.LISTED)),
        ("de", "fahren", "fahrst", ("fährst", Spelling.MENDED)),
        ("de", "würden", "würdeen", ("würdeen", Spelling.UNREAL)),
        ("de", "frobnizen", "frobnizst", ("frobnizst", Spelling.GUESSED_ENDING)),
        ("de", "zappen", "zappst", ("zappst", Spelling.WRITTEN)),
        ("ko", "읽었어요", "읽었어", ("읽었어", Spelling.GUESSED_ENDING)),
    ],
)
def test_a_made_up_word_is_looked_up(language, old, made_up, expected):
    speller = Speller(Segment("", "", old, language=language), lambda word: word == "zappst")
    assert speller.with_new_ending(old, made_up) == expected


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("stimmen", "stimmet", "stimmt"),
        ("Mühen", "Mühest", "Mühst"),
        ("werden", "werdest", None),
        ("finden", "findest", "findest"),
        ("sagten", "sagtest", "sagtest"),
    ],
)
def test_a_form_that_hardly_anyone_writes_gives_way(old, new, expected):
    assert common_form(old, new, {"du", "wirst", "fand"}, word_list("de")) == expected
