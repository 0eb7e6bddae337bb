"""Rules that always apply. With a project, a pin is for that one alone."""

from collections.abc import Callable

from fastapi import APIRouter

from fairseq_pepe.memory import pins
from fairseq_pepe.memory.reach import Shelf
from fairseq_pepe.memory.store import Store
from fairseq_pepe.server.context import Asked, Context
from fairseq_pepe.server.refusals import Refusal, refusing
from fairseq_pepe.server.schemas import Name, Rule, Unpinned, WrittenRule

router = APIRouter(prefix="/v1", tags=["Users"])


@router.post("/pins")
async def write_rule(body: WrittenRule, context: Asked) -> Rule:
    """Write a rule that always replaces `old` with `new` for this user."""
    with refusing(400):
        pins.check_rule(body.old, body.new)
    return await _pinned(
        context, lambda store, shelf: pins.write_rule(store, shelf, body.old, body.new)
    )


@router.put("/pins/{name}")
async def pin_rule(name: Name, context: Asked) -> Rule:
    """Always apply one of the user's rules or the team's. It lifts a block of that rule."""
    try:
        return await _pinned(context, lambda store, shelf: pins.pin(store, shelf, name))
    except pins.UnknownRuleError as error:
        raise Refusal(404, "There is no such rule. Take its name from /v1/rules.") from error


@router.delete("/pins/{name}")
async def unpin_rule(name: Name, context: Asked) -> Unpinned:
    """Treat a pinned rule like any other again, or delete a written one."""
    try:
        await context.model.worker.call(
            lambda store: pins.unpin(store, context.user, name, context.project), writes=True
        )
    except pins.UnknownRuleError:
        return Unpinned(unpinned=False)
    return Unpinned(unpinned=True)


async def _pinned(context: Context, change: Callable[[Store, Shelf], pins.Pin]) -> Rule:
    shelf = Shelf(context.user, context.project, context.language)
    pin = await context.model.worker.call(lambda store: change(store, shelf), writes=True)
    return Rule(name=pin.name, rewrite=str(pin), pinned=True)
