"""The routes for fuzzy matches, the concordance, completion and checks."""

import pytest
from serving import ASKED, TAUGHT, refusal, serving, teach


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serving(teach(tmp_path_factory.mktemp("help") / "model", "anna")) as server:
        yield server


def test_fuzzy_matches_and_the_concordance_are_the_users_own(server):
    body = {"src": "My phone is old."}
    assert server.ok("POST", "v1/similar", body, user="anna") == [
        {
            "src": TAUGHT["src"],
            "pe": TAUGHT["pe"],
            "percent": 81,
            "differences": [{"start": 12, "end": 15, "text": "old"}],
        }
    ]
    assert server.ok("POST", "v1/concordance", {"phrase": "telefon", "user": "anna"}) == [
        {"src": TAUGHT["src"], "pe": TAUGHT["pe"], "in_src": [], "in_pe": [[10, 17]]}
    ]
    assert server.ok("POST", "v1/similar", body, user="bob") == []
    assert server.ok("POST", "v1/concordance", {"phrase": "telefon"}) == []


def test_a_completion_says_what_it_replaces(server):
    (offer,) = server.ok("POST", "v1/complete", ASKED | {"before": "😀 dein Mob"}, user="anna")
    assert (offer["word"], offer["start"]) == ("Mobiltelefon", 7)
    assert "before" in refusal(server.post("v1/complete", json=ASKED), 400)


def test_a_list_is_checked_against_itself_too(server):
    one = {"src": "Wait 15 s.", "text": "Warte 51 s."}
    finding = {"kind": "number", "start": 6, "end": 8, "message": "The source has «15», not «51»."}
    assert server.ok("POST", "v1/check", one) == [finding]
    other = one | {"text": "15 s warten."}
    found = server.ok("POST", "v1/check", [one] * 40 + [other, other | {"context": "menu"}])
    assert found[:40] == [[finding]] * 40
    assert [[finding["kind"] for finding in item] for item in found[40:]] == [["inconsistent"], []]
