"""Apertium's protocol, as OmegaT's built-in connector speaks it."""

from typing import Any

from fastapi import APIRouter, Request

from fairseq_pepe.server.context import Served, admit
from fairseq_pepe.server.model import choose
from fairseq_pepe.server.refusals import Refusal
from fairseq_pepe.server.schemas import Name, Text

router = APIRouter(tags=["Apertium"])


@router.get("/translate")
async def apertium_translate(
    request: Request, service: Served, q: Text, langpair: Name, key: Name = ""
) -> dict[str, Any]:
    """Translate and post-edit `q`. `langpair` is like `en|de`.

    A refusal's status is in `responseStatus`: OmegaT reports any HTTP error as a missing server.
    """
    source, _, target = langpair.partition("|")
    try:
        user = admit(request, key).user
        model = choose(service.models, None, source, target)
        (text,) = await model.translate([q], user, target)
    except Refusal as refusal:
        status = request.scope["inner_status"] = refusal.status_code
        return {"responseStatus": status, "responseDetails": refusal.detail, "responseData": None}
    data = {"translatedText": text}
    return {"responseStatus": 200, "responseDetails": None, "responseData": data}
