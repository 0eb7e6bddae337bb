import json

import pytest
from support import write_table

from fairseq_pepe.metrics.effort import Effort, effort, total

MT, PE = "Können Sie kommen?", "Kannst du kommen?"


@pytest.mark.parametrize(
    ("mt", "ape", "pe", "wanted"),
    [
        (MT, MT, PE, Effort(2, 2)),
        (MT, PE, PE, Effort(2, 0, changed=1, clean=1, better=1)),
        (MT, "Könnst du kommen?", PE, Effort(2, 1, changed=1, better=1)),
        (MT, "Können Sie kommen!", PE, Effort(2, 3, changed=1, worse=1)),
        ("我 的电话", "我的电话", "我的手机", Effort(2, 2, changed=1, clean=1)),
        ("नमस्ते दुनिया", "नमस्ते जगत", "नमस्ते जगत", Effort(1, 0, changed=1, clean=1, better=1)),
    ],
)
def test_a_segment_is_measured_in_words_and_marks(mt, ape, pe, wanted):
    assert effort(mt, ape, pe) == wanted


def test_nothing_to_do_saves_nothing():
    assert total([]).saved == effort(PE, PE, PE).saved == 0


def test_score_reports_saved_and_clean(pepe, tmp_path):
    apes = {"anna": PE, "bob": "Könnst du kommen?"}
    rows = [{"user": user, "mt": MT, "ape": ape, "pe": PE} for user, ape in apes.items()]
    table = write_table(tmp_path / "a.tsv", rows)
    card = json.loads(pepe("score", table, "--json").out)
    parts = [card, *card["users"].values()]
    assert [(p["saved"], p["segments"]["clean"]) for p in parts] == [(75, 1), (100, 1), (50, 0)]
    assert "75.0%" in pepe("score", table).out
