import pytest

from fairseq_pepe.editing.decision import take_in_order
from fairseq_pepe.editing.guards import objection
from fairseq_pepe.editing.results import report
from fairseq_pepe.proposers.gate import Trial, calibrate, choose_threshold, gated
from fairseq_pepe.text.proposals import Proposal
from fairseq_pepe.text.segments import Edit, Segment


@pytest.mark.parametrize(
    ("src", "mt", "edited", "cause"),
    [
        ("Hi", "Hallo", " ", "empties"),
        ("Hi.", "Hallo.", ".", "empties"),
        ("<b>Hi</b>", "<b>Hallo</b>", "<b>Hallo", "tag"),
        ("<b>Hi</b>", "<b>Hallo</b>", "</b>Hallo<b>", "tag"),
        ("Hi", "Hallo", "Hallo {name}", "tag"),
        ("Hi", "Hallo %s", "Hallo", "tag"),
        ("www.a.org", "www.a.org", "www.a.org/x", "address"),
        ("a@b.org", "An a@b.org", "Ana@b.org", "address"),
        ("One two", "Eins\nzwei", "Eins zwei", "line break"),
        ("1.5 m", "1,5 m", "15 m", "number"),
        ("0.500", "0,500 l", "500 l", "number"),
        ("-5", "-5 Grad", "5 Grad", "number"),
        ("two files", "2 Dateien", "Dateien", "number"),
        ("files", "Dateien", "2 Dateien", "number"),
        ("3 of 3", "3 von 3", "3 von", "number"),
        ("–5 °C", "–5 °C", "5 °C", "number"),
        (".5 mg", ".5 mg", "5 mg", "number"),
        ("from 3 to 5", "von 3 bis 5", "von 5 bis 3", "number"),
        ("Version 1.10", "Version 1.10", "Version 1.1", "number"),
        ("PIN 007", "PIN 007", "PIN 7", "number"),
        ("35", "53", "54", "number"),
        ("See it", "example.org/Sie", "example.org/du", "address"),
        ("half", "½ Preis", "¼ Preis", "number"),
        ("Hi", "Hallo", "Hall\ufffd", "broken"),
    ],
)
def test_harm_is_refused(src, mt, edited, cause):
    assert cause in objection(src, mt, edited)


@pytest.mark.parametrize(
    ("src", "mt", "edited"),
    [
        ("<b>Hi</b>", "<b>Hallo</b>", "<b>Guten Tag</b>"),
        ("<b>Hi</b>", "<b>Hallo", "<b>Hallo</b>"),
        ("1,000.50", "1,000.50 Euro", "1.000,50 Euro"),
        ("10000", "10000", "10\u202f000"),
        ("from 3 to 5", "von 5 bis 3", "von 3 bis 5"),
        (".5 mg", ".5 mg", "0,5 mg"),
        ("4GB", "4GB", "4 GB"),
        ("12/05/2026", "12/05/2026", "5.12.2026"),
        ("2026", "٢٠٢٦", "2026"),
        ("35 files", "53 Dateien", "35 Dateien"),
        ("35 files", "Dateien", "35 Dateien"),
    ],
)
def test_rewording_reformatting_and_changes_towards_src_are_allowed(src, mt, edited):
    assert objection(src, mt, edited) is None


def test_a_proposal_is_taken_or_dropped_whole():
    segment = Segment("anna", "", "a 1 b c")
    proposals = [
        Proposal((Edit(0, 1, "A"), Edit(2, 3, "2")), 9, "network"),
        Proposal((Edit(4, 5, "B"),), 2, "network"),
        Proposal((Edit(6, 7, "C"),), 0.5, "network"),
    ]
    result = report(take_in_order(segment, gated(proposals, 1)), None)
    assert result.text == "a 1 B c"
    assert [round(edit.confidence, 3) for edit in result.edits] == [0.881]
    assert take_in_order(segment, gated(proposals, None)).text == segment.mt


def trials(count, score, gain, user="anna", source=None):
    return [
        Trial(user, source or f"{user}{score}{gain}{i}".encode(), score, gain) for i in range(count)
    ]


def test_the_threshold_shuts_out_the_scores_that_do_harm():
    assert choose_threshold(trials(20, 5, 1) + trials(10, 1.5, -1), seed=1) == 2


@pytest.mark.parametrize(
    "evidence",
    [
        [],
        trials(2, 5, 3),
        trials(11, 5, 1) + trials(9, 5, -1),
        trials(50, 5, 1, source=b"one sentence"),
    ],
    ids=["nothing", "two lucky edits", "as much harm as help", "one source many times"],
)
def test_the_gate_stays_shut_without_a_clear_gain(evidence):
    assert choose_threshold(evidence, seed=1) is None


def test_a_user_whom_the_network_harms_is_left_alone():
    gate = calibrate(trials(40, 5, 1) + trials(2, 5, -1, "bob"), [], ["anna", "bob"], seed=1)
    assert [gate.threshold(user) for user in ("anna", "bob", "stranger")] == [0, None, None]
