"""DeepL's API. It takes 50 texts and 128 KiB a request, which a batch of parts stays under."""

from collections.abc import Sequence

from fairseq_pepe.engines.parts import translate_in_parts
from fairseq_pepe.engines.remote import Remote
from fairseq_pepe.errors import PepeError
from fairseq_pepe.text.languages import Language

_REGIONS = {"en": ("GB", "US"), "pt": ("BR", "PT")}
"""The targets for which DeepL needs a region."""
_VARIANTS = {("de", "CH"), ("fr", "CA"), ("es", "419")}
"""The other regions that it tells apart."""
_OWN_CODES = {"fil": "tl"}


class DeepLEngine:
    def __init__(
        self, url: str, source: Language, target: Language, key: str, seconds: float
    ) -> None:
        url = url.rstrip("/").removesuffix("/translate").removesuffix("/v2")
        self._remote = Remote("DeepL", url, {"Authorization": f"DeepL-Auth-Key {key}"}, seconds)
        self._options = {"source_lang": _base(source).upper(), "target_lang": _target(target)}

    def translate(self, sources: Sequence[str]) -> list[str]:
        return translate_in_parts(sources, self._translate_batch)

    def _translate_batch(self, texts: list[str]) -> list[str]:
        return self._remote.fetch_texts(
            "v2/translate",
            {"text": texts, **self._options},
            len(texts),
            lambda reply: [item["text"] for item in reply["translations"]],
        )


def _base(language: Language) -> str:
    return _OWN_CODES.get(language.usual_base, language.usual_base)


def _target(language: Language) -> str:
    base, region = _base(language), language.region
    if base in _REGIONS and region not in _REGIONS[base]:
        choices = " or ".join(f"{base}-{known}" for known in _REGIONS[base])
        raise PepeError(f"DeepL: it has no target {language}. Name {choices}.")
    if base == "zh":
        return f"zh-{language.usual_script}".upper()
    return (f"{base}-{region}" if base in _REGIONS or (base, region) in _VARIANTS else base).upper()
