import pytest

from fairseq_pepe.text.words import word_list


@pytest.mark.parametrize(
    ("language", "text", "code"),
    [
        ("fr-CA", "", "fr"),
        ("fre", "", "fr"),
        ("no", "", "nb"),
        ("hr", "", "hbs"),
        ("", "Vous avez <b>raison</b>, comme toujours.\x00\ud800", "fr"),
        ("es", "Vous avez raison, comme toujours.", "es"),
        ("ko", "", None),
        ("x-own", "", None),
        ("", "12 %", None),
    ],
)
def test_a_list_is_chosen_by_the_named_language_or_else_by_the_text(language, text, code):
    assert getattr(word_list(language, text), "code", None) == code


def test_a_list_knows_real_forms_however_they_are_typed():
    french = word_list("fr")
    assert all(map(french.knows, ["prends", "Prends", "PRENDS", "pre\u00adnez", "e\u0302tes"]))
    assert not french.knows("prenes")
    assert french.are_forms("Êtes", "es")
    assert not french.are_forms("prenez", "parles")
