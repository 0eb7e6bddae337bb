import subprocess
import sys

import pytest

from fairseq_pepe.text.languages import is_language, languages_agree


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("de", "de_AT", True),
        ("ger", "de", True),
        ("deu-CH", "DE-ch", True),
        ("zh-Hans", "zh-CN", True),
        ("zho-Hant", "zh", True),
        ("no", "nb_NO", True),
        ("iw", "he", True),
        ("no", "nn", False),
        ("x-own", "X_own", True),
        ("de-CH", "de-AT", False),
        ("zh-Hans", "zh-TW", False),
        ("sr-Latn", "sr-Cyrl", False),
        ("ger", "fr", False),
        ("fi", "fil", False),
        ("no such code", "de", False),
        ("", "de", False),
    ],
)
def test_codes_name_one_language_either_way(one, other, same):
    assert is_language(one, other) == is_language(other, one) == same
    assert languages_agree(one, other) == (same or not one)


def test_plain_codes_are_compared_without_babel():
    code = (
        "import sys; from fairseq_pepe.text.languages import is_language as same; "
        "print(same('de', 'de-AT'), same('en-US', 'de'), 'babel' in sys.modules)"
    )
    assert (
        subprocess.check_output([sys.executable, "-c", code]).split() == b"True False False".split()
    )
