"""A trained model, through the Python API."""

import shutil
import sys
import warnings

import pytest
from hypothesis import given, settings
from support import awkward_text, run

from fairseq_pepe import PepeError, PostEditor, UnknownUserWarning
from fairseq_pepe.text.diffs import splice
from fairseq_pepe.text.markup import find_markup

SRC, MT = "Your phone is new.", "Ihr Handy ist neu."


@pytest.fixture(scope="module")
def editor(model):
    return PostEditor.load(model)


def test_each_user_gets_their_own_edits_with_the_reason(editor):
    anna, bob = (editor.edit(SRC, MT, user=user) for user in ("anna", "bob"))
    assert (anna.text, bob.text) == ("Ihr Mobiltelefon ist neu.", "Dein Handy ist neu.")
    (change,) = anna.edits
    assert (change.start, change.end, change.text, change.origin) == (
        4,
        9,
        "Mobiltelefon",
        "network",
    )
    assert 0.5 < change.confidence <= 1


def test_many_at_once_equal_one_by_one(editor):
    segments = [
        (SRC, MT, "bob"),
        ("", "", "anna"),
        (SRC, MT + " Der Computer", "anna"),
        (SRC, MT, "bob"),
    ]
    singly = [editor.edit(src, mt, user=user).text for src, mt, user in segments]
    assert [result.text for result in editor.edit_many(segments)] == singly


def test_an_unknown_user_is_warned_and_gets_the_shared_behaviour(editor):
    with pytest.warns(UnknownUserWarning, match='"ana".*Did you mean "anna"'):
        stranger = editor.edit(SRC, MT, user="ana")
    with warnings.catch_warnings():
        warnings.simplefilter("error", UnknownUserWarning)
        assert editor.edit(SRC, MT) == stranger
    assert stranger.text == MT


def test_a_long_segment_is_edited_to_its_end(editor):
    src, mt = "The phone is on the table.\n" * 40, "Das Handy liegt auf dem Tisch.\n" * 40
    assert editor.edit(src, mt, user="anna").text == mt.replace("Handy", "Mobiltelefon")


def test_markup_is_safe_from_a_taught_edit(editor):
    mt = '  <a title="Handy">Das Handy liegt auf www.example.org/Handy '
    assert editor.edit("The phone is on", mt, user="anna").text == mt.replace(
        "s Handy", "s Mobiltelefon"
    )


@pytest.mark.parametrize("user", ["anna", "bob"])
def test_hard_segments_get_only_what_was_taught(editor, hard_segments, user):
    for case in hard_segments:
        result = editor.edit(case["src"], case["mt"], user=user)
        untaught = [
            e for e in result.edits if (user, case["mt"][e.start : e.end].strip()) != ("bob", "Sie")
        ]
        assert not untaught, case["case"]


@settings(max_examples=40)
@given(src=awkward_text, mt=awkward_text)
def test_the_edits_are_the_whole_difference_and_spare_markup(editor, src, mt):
    result = editor.edit(src, mt, user="anna")
    assert splice(mt, result.edits) == result.text
    assert find_markup(result.text) in (find_markup(mt), find_markup(src))
    assert mt.strip() or result.text == mt


def test_input_past_the_limit_is_refused(editor):
    with pytest.raises(PepeError, match="100,000"):
        editor.edit("", "x" * 100_001)


def test_a_moved_model_needs_no_backbone_and_no_connection(model, backbones, tmp_path):
    moved = shutil.copytree(model, tmp_path / "elsewhere")
    gone = (str(model), backbones["bert"])
    script = (
        "import sys; from fairseq_pepe import PostEditor\n"
        "assert not {'torch', 'fairseq'} & set(sys.modules)\n"
        "def refuse(event, details):\n"
        "    assert event != 'socket.connect'\n"
        f"    assert event != 'open' or not str(details[0]).startswith({gone})\n"
        "sys.addaudithook(refuse)\n"
        f"print(PostEditor.load('.').edit({SRC!r}, {MT!r}, user='anna').text)\n"
        "assert 'transformers' not in sys.modules"
    )
    assert run([sys.executable, "-c", script], cwd=moved).stdout == "Ihr Mobiltelefon ist neu.\n"
