"""What the models hold of a user."""

from itertools import chain
from typing import Annotated

from fastapi import APIRouter, Query, Request

from fairseq_pepe.errors import PepeError
from fairseq_pepe.memory import matches, people, pins, rulebook
from fairseq_pepe.memory.reach import Shelf
from fairseq_pepe.memory.store import Store
from fairseq_pepe.server import effort
from fairseq_pepe.server.context import Admitted, Asked, Served
from fairseq_pepe.server.refusals import Refusal
from fairseq_pepe.server.schemas import Block, Forgotten, ModelInfo, Name, PostEdit, Rule, Stretch

router = APIRouter(prefix="/v1", tags=["Users"])


@router.get("/models")
async def models(service: Served, caller: Admitted) -> list[ModelInfo]:
    """List the models, with their languages and users."""
    return [
        ModelInfo(
            name=model.name,
            source=str(model.pair.source) if model.pair else None,
            target=str(model.pair.target) if model.pair else None,
            translates=model.upstream is not None,
            users=[caller.user] if caller.has_key else list(await model.worker.users()),
        )
        for model in service.models
    ]


@router.get("/rules")
async def rules(context: Asked, limit: Annotated[int, Query(ge=0, le=10_000)] = 100) -> list[Rule]:
    """List the user's pinned rules, their best, and their blocked. Only the best have counts."""

    def read(store: Store) -> list[Rule]:
        records, blocked = rulebook.list_rules(
            store, context.user, context.project, context.language
        )
        with store.reading() as db:
            found = pins.list_pins(db, Shelf(context.user, context.project, context.language))
        pinned = {pin.name: Rule(name=pin.name, rewrite=str(pin), pinned=True) for pin in found}
        best = [
            Rule(name=rule.name, rewrite=str(rule), taken=took, chances=met, retired=is_retired)
            for rule, took, met, is_retired in records[:limit]
            if rule.name not in pinned
        ]
        ended = [Rule(name=name, rewrite=text, blocked=True) for name, text in blocked.items()]
        return [*pinned.values(), *best, *ended]

    return await context.model.worker.call(read)


@router.put("/rules/{name}")
async def block_rule(name: Name, body: Block, context: Asked) -> Block:
    """Block one of the user's rules or the team's for this user, or allow it again.

    With a project, the block is for that one alone.
    """

    def change(store: Store) -> None:
        with store.reading() as db:
            is_blocked = bool(rulebook.blocked(db, context.user, context.project).get(name))
        try:
            if not body.blocked:
                rulebook.unblock(store, context.user, name, context.project)
            elif not is_blocked:
                rulebook.block(store, context.user, name, context.project)
        except PepeError as error:
            if error.__cause__:  # The store failed.
                raise
            if body.blocked:
                raise Refusal(
                    404, "There is no such rule. Take its name from /v1/rules."
                ) from error

    await context.model.worker.call(change, writes=True)
    return body


@router.get("/effort")
async def effort_saved(context: Asked) -> list[Stretch]:
    """Count the word edits in the user's latest post-edits, in stretches from old to new."""
    return await context.model.worker.call(
        lambda store: effort.measure(store, context.user, context.project)
    )


@router.get("/export")
async def export(context: Asked, with_matches: bool = False) -> list[PostEdit]:
    """Return the user's post-edits in all projects, in the form that /v1/learn takes.

    `with_matches` puts their exact matches first, with a blank mt, as `pepe users export` does.
    A key or server that fixes the project gets that project's alone.
    """

    def read(store: Store) -> list[PostEdit]:
        with store.reading() as db:
            exact = matches.export(db, context.user) if with_matches else ()
            rows = chain(exact, people.export(db, context.user))
            fixed = context.caller.project
            return [PostEdit(**vars(row)) for row in rows if fixed in ("", row.project)]

    return await context.model.worker.call(read)


@router.post("/forget")
async def forget(request: Request, context: Asked, service: Served) -> Forgotten:
    """Erase the post-edits, terms, offers and documents of the user that the query names."""
    if context.caller.project:
        raise Refusal(403, "This key or server is for one project. Use pepe users MODEL forget.")
    if "user" not in request.query_params or context.project:
        raise Refusal(400, "This erases all of a user's projects. Name the user, and no project.")
    if service.setup:
        service.setup.forget(context.user)
    return await context.model.forget(context.user)
