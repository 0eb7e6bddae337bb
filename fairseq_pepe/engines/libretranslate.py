"""A LibreTranslate server."""

from collections.abc import Sequence

from fairseq_pepe.engines.parts import translate_in_parts
from fairseq_pepe.engines.remote import EngineError, Remote
from fairseq_pepe.text.languages import Language

OWN_CODES = {"pb": "pt-BR", "zt": "zh-Hant", "zh": "zh-Hans"}
"""LibreTranslate's codes that mean more, or other, than they do elsewhere."""


class LibreTranslateEngine:
    def __init__(
        self, url: str, source: Language, target: Language, key: str, seconds: float
    ) -> None:
        url = url.rstrip("/").removesuffix("/translate")
        self._remote = Remote("LibreTranslate", url, {}, seconds)
        self._options = {"source": _code(source), "target": _code(target), "format": "text"}
        self._options |= {"api_key": key} if key else {}

    def translate(self, sources: Sequence[str]) -> list[str]:
        return translate_in_parts(sources, self._translate_batch)

    def _translate_batch(self, texts: list[str]) -> list[str]:
        body = {"q": texts, **self._options}
        try:
            return self._remote.fetch_texts(
                "translate", body, len(texts), lambda reply: reply["translatedText"]
            )
        except EngineError as error:
            if error.status != 400 or len(texts) == 1:
                raise
        # A server may limit its batches, and publishes that limit nowhere.
        half = len(texts) // 2
        return self._translate_batch(texts[:half]) + self._translate_batch(texts[half:])


def _code(language: Language) -> str:
    forms = {f"{language.base}-{part}" for part in (language.region, language.usual_script)}
    base = "tl" if language.usual_base == "fil" else language.usual_base
    return next((own for own, code in OWN_CODES.items() if code in forms), base)
