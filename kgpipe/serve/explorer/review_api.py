"""The questions behind the review queue, the audit and the corrections. The page keeps the verdicts."""

import hashlib
from typing import Annotated

from kgpipe.link.catalogue.corrections import Correction
from kgpipe.serve.browse.database import Database
from kgpipe.serve.explorer.api import requested_step
from kgpipe.serve.explorer.request import BadRequest, Request, Routes
from kgpipe.serve.review import verdicts
from kgpipe.serve.review.audit import Judgement, audit, sample_facts
from kgpipe.serve.review.doubts import doubts
from kgpipe.serve.review.sheet import applying_command, corrections_sheet, present_corrections


def _doubts(db: Database, request: Request) -> object:
    return doubts(db, request.filter(db), request.limit(100))


def _sample(db: Database, request: Request) -> object:
    return sample_facts(db, request.filter(db), request.limit(50))


def _audit(db: Database, request: Request) -> object:
    judgements = request.body(list[Judgement])
    if not all(0 <= judgement.confidence <= 1 for judgement in judgements):
        raise BadRequest("A confidence must lie from 0 to 1.")
    return audit(judgements, request.number("precision"))


def _verdict(db: Database, request: Request) -> object:
    """The corrections that say it."""
    is_right, text = bool(request.number("right")), request.text
    match request.text("on"):
        case "fact":
            target = request.optional("object")
            triple = verdicts.Triple(text("id"), text("predicate"), target, None if target else text("value"))
            rows = verdicts.judge_fact(db, triple, is_right)
        case "merge":
            rows = verdicts.judge_merge(db, requested_step(db, request), is_right)
        case "alias":
            rows = verdicts.judge_alias(db, text("id"), text("name"), is_right)
        case "document":
            rows = verdicts.split_document(db, text("id"), text("doc"))
        case "pair":
            rows = verdicts.join_entities(db, text("id"), text("other"))
        case other:
            raise BadRequest(f"There are no verdicts on {other!r}.")
    if set(rows) <= set(present_corrections(db)):
        raise BadRequest("The graph has this correction already.")
    return rows


def _corrections(db: Database, request: Request) -> object:
    from pydantic import Field  # slow to import

    sheet = corrections_sheet(db, request.body(list[Annotated[list[Correction], Field(min_length=1)]]))
    # Named by its content, since a browser renames a second download and the command would take the first.
    name = f"corrections-{hashlib.sha256(sheet.text.encode()).hexdigest()[:6]}.csv"
    return vars(sheet) | {"name": name, "command": applying_command(db, name)}


ROUTES: Routes = {
    "/api/doubts": _doubts,
    "/api/sample": _sample,
    "/api/audit": _audit,
    "/api/verdict": _verdict,
    "/api/corrections": _corrections,
}
