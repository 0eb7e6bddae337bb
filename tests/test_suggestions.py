"""Edits that are likely but not sure: which are shown, where, and what they teach."""

import math
import re

import pytest
from file_samples import MT, PE, SRC, unit, xliff
from serving import serving
from support import parse_table, write_table
from translate.storage.xliff import xlifffile

from fairseq_pepe.editing.decision import take_in_order
from fairseq_pepe.editing.results import report
from fairseq_pepe.proposers.network import NetworkProposer
from fairseq_pepe.text.proposals import Proposal
from fairseq_pepe.text.segments import Edit, Segment

PLACES = ["im Auto", "am Fenster", "unter dem Bett", "auf dem Tisch", "bei Oma", "vor der Tür"]
VERBS = ["liegt", "klingelt", "bleibt", "lädt", "summt", "steckt", "wartet"]


def waver(editor, user=None):
    """Teach Handy -> Mobiltelefon at three chances in five."""
    for n in range(15):
        mt = f"{['Ein', 'Kein', 'Jedes'][n % 3]} Handy {VERBS[n % 7]} {PLACES[n % 6]}."
        pe = mt.replace("Handy", "Mobiltelefon") if n % 5 in (1, 3, 4) else mt
        editor.learn(f"A phone, number {n}.", mt, pe, user=user)


def proposed(mt, old, new, confidence, *, sure=False):
    edit = Edit(mt.index(old), mt.index(old) + len(old), new)
    proposal = Proposal((edit,), math.log(confidence / (1 - confidence)), "network")
    return proposal if sure else proposal.doubted("unsure")


def suggested(mt, *proposals, check=None):
    decision = take_in_order(Segment("", mt, mt), proposals, check)
    return [suggestion.text for suggestion in report(decision, None).suggestions]


def test_a_rule_that_is_taken_only_at_times_is_suggested(learner):
    waver(learner)
    result = learner.edit(SRC, MT)
    (suggestion,) = result.suggestions
    assert (result.text, suggestion.text, suggestion.origin) == (MT, PE, "memory")
    assert [MT[edit.start : edit.end] for edit in suggestion.edits] == ["Handy"]
    assert "taken 9 of 15 times" in suggestion.reason
    assert [s.text for s in learner.edit(SRC, MT, explain=True).suggestions] == [PE]
    assert not learner.edit(SRC, "Wo ist Oma?").suggestions


@pytest.mark.parametrize(
    ("takes", "is_shown"), [("110", True), ("1001011", True), ("10000", False)]
)
def test_a_rule_that_is_taken_half_of_the_time_is_suggested(learner, takes, is_shown):
    for n, take in enumerate(takes):
        mt = f"Ein Handy {VERBS[n]} {PLACES[n % 6]}."
        learner.learn(f"Phone {n}", mt, mt.replace("Handy", "Mobiltelefon") if int(take) else mt)
    assert [s.text for s in learner.edit(SRC, MT).suggestions] == [PE] * is_shown


def test_the_team_suggests_only_what_two_users_have_written(learner, pepe):
    learner.learn("Hello", "Hallo", "Hallo", user="carla")
    waver(learner, "anna")
    learner.learn("Hello", "Hallo", "Hallo", user="bob")
    pepe("users", "model", "share")
    assert "Mobiltelefon" not in repr(learner.edit(SRC, MT, user="carla", explain=True))
    waver(learner, "bob")
    pepe("users", "model", "share")
    (suggestion,) = learner.edit(SRC, MT, user="carla", explain=True).suggestions
    assert (suggestion.text, suggestion.origin, suggestion.examples) == (PE, "team", ())


def test_a_suggestion_taken_in_xliff_is_learned_as_a_post_edit(learner, pepe, tmp_path):
    waver(learner)
    (tmp_path / "a.xlf").write_text(xliff(unit(1)), encoding="utf-8")
    offered = pepe("edit", "model", "a.xlf", "--suggest").out
    done = re.sub(rf"<target[^>]*>{re.escape(MT)}", f'<target state="final">{PE}', offered)
    (tmp_path / "done.xlf").write_text(done, encoding="utf-8")
    assert "Learned 1 post-edit" in "".join(pepe("learn", "model", "done.xlf"))
    assert learner.edit(SRC, MT).text == PE


def test_the_best_three_collide_with_nothing():
    mt = "a b c d e f"
    assert suggested(
        mt,
        proposed(mt, "a", "A", 0.9, sure=True),
        proposed(mt, "a b", "x", 0.7),
        proposed(mt, "c", "C", 0.5),
        proposed(mt, "c", "y", 0.45),
        proposed(mt, "d", "D", 0.6),
        proposed(mt, "e", "E", 0.44),
        proposed(mt, "f", "F", 0.43),
    ) == ["A b c D e f", "A b C d e f", "A b c d E f"]


@pytest.mark.parametrize(("old", "new"), [("12", "13"), ("%s", "s"), ("<b>", ""), ("a.txt", "a")])
def test_a_suggestion_passes_the_guards(old, new):
    mt = "Nimm 12 von %s aus <b>a.txt</b> heraus"
    harmless = proposed(mt, "Nimm", "Hol", 0.5)
    assert suggested(mt, proposed(mt, old, new, 0.7), harmless) == [mt.replace("Nimm", "Hol")]


def test_what_is_vetoed_unlikely_or_too_long_for_its_place_is_not_suggested():
    mt = "a b c"
    assert not suggested(mt, proposed(mt, "a", "A", 0.7).vetoed("no"), proposed(mt, "b", "B", 0.05))
    assert not suggested(mt, proposed(mt, "a", "AA", 0.7), check=lambda text: "long" * (text != mt))


def test_files_get_suggestions_on_request(learner, pepe, tmp_path):
    waver(learner)
    write_table(tmp_path / "a.tsv", [{"src": SRC, "mt": MT}])
    assert "suggestions" not in parse_table(pepe("edit", "model", "a.tsv").out)[0]
    (row,) = parse_table(pepe("edit", "model", "a.tsv", "--suggest", "--explain").out)
    assert row["ape"] == MT
    assert row["suggestions"].startswith("«Handy» → «Mobiltelefon» (")
    assert row["explanation"].startswith("Suggested ")
    assert " | " not in row["explanation"]

    (tmp_path / "a.xlf").write_text(xliff(unit(1)), encoding="utf-8")
    assert "alt-trans" not in pepe("edit", "model", "a.xlf").out
    done = pepe("edit", "model", "a.xlf", "--suggest")
    (only,) = xlifffile.parsestring(done.out.encode()).units
    assert (only.target, [other.target for other in only.getalttrans("PePe")]) == (MT, [PE])
    assert "with 1 suggestion." in done.err

    (tmp_path / "mt.txt").write_text(MT + "\n", encoding="utf-8")
    (tmp_path / "src.txt").write_text(SRC + "\n", encoding="utf-8")
    done = pepe("edit", "model", "--src", "src.txt", "--mt", "mt.txt", "--suggest")
    assert (done.out, "«Handy» → «Mobiltelefon»" in done.err) == (MT + "\n", True)


def test_the_server_returns_them(learner, tmp_path):
    waver(learner)
    with serving(tmp_path / "model") as server:
        (suggestion,) = server.ok("POST", "v1/edit", {"src": SRC, "mt": MT})["suggestions"]
    assert (suggestion["text"], suggestion["edits"][0]["text"]) == (PE, "Mobiltelefon")


def test_taking_a_suggestion_makes_it_an_edit_in_time(learner):
    waver(learner)
    for n in range(12):
        mt = f"Unser Handy {VERBS[n % 7]} nie {PLACES[n % 6]}."
        result = learner.edit(f"Our phone {n}", mt)
        learner.learn(f"Our phone {n}", mt, (result.suggestions or [result])[0].text)
    assert learner.edit(SRC, MT).text == PE


def test_an_edit_that_is_ignored_three_times_rests_until_the_user_makes_it(learner, monkeypatch):
    def unsure(_, segments):
        return [[proposed(s.mt, "Handy", "Telefon", 0.6)] for s in segments]

    monkeypatch.setattr(NetworkProposer, "propose", unsure)
    shown = []
    for n, word in enumerate(["Handy"] * 4 + ["Telefon", "Handy"]):
        mt = f"Das Handy {VERBS[n]}."
        shown.append(bool(learner.edit(f"Phone {n}", mt).suggestions))
        learner.learn(f"Phone {n}", mt, mt.replace("Handy", word))
    assert shown == [True] * 3 + [False] * 2 + [True]
