"""An agent's SPARQL: run in a process that can be stopped, with the sentences behind its rows."""

import csv
import io
import re
import subprocess
import sys
from dataclasses import asdict
from typing import Any, NamedTuple

from kgpipe.errors import KgpipeError
from kgpipe.serve.browse.database import Database
from kgpipe.serve.browse.sources import best_quotes
from kgpipe.serve.snapshot import VALUE_IN_WORDS, Snapshot
from kgpipe.store.rdf.vocabulary import FACTS, compact_iri, prefixes, relation_iri

_LONGEST_QUERY = 20_000
_MOST_BYTES = 100_000  # of results that are read
_MOST_CITATIONS = 20
_NAMED = re.compile(r"""<([^<>\s]*)>|"([^"]*)"|'([^']*)'|([\w-]*:[\w%-]+)""")

Row = dict[str, str]


class Limits(NamedTuple):
    seconds: float
    gigabytes: float


def run_query(snapshot: Snapshot, query: str, limit: int, limits: Limits) -> tuple[list[Row], bool]:
    """The first rows, and whether there were more. Oxigraph cannot be cancelled, but a process can."""
    if len(query) > _LONGEST_QUERY:
        raise KgpipeError(f"The query has {len(query):,} characters, and the most is {_LONGEST_QUERY:,}.")
    command = [sys.executable, "-P", "-m", "kgpipe", "query", snapshot.location, "-", "--format=csv"]
    command += ["--no_service", f"--timeout={limits.seconds}", f"--max_memory={limits.gigabytes}"]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as child:
        assert child.stdin and child.stdout and child.stderr
        child.stdin.write(query.encode(errors="replace"))
        child.stdin.close()
        output = child.stdout.read(_MOST_BYTES)
        if is_cut := len(output) == _MOST_BYTES:
            child.kill()
        complaint = child.stderr.read().decode(errors="replace")
        if child.wait() and not is_cut:
            raise KgpipeError(complaint.split("kgpipe: ", 1)[-1].strip()[-1_000:] or "The query was killed.")
    header, *rows = csv.reader(io.StringIO(output.decode(errors="replace"), newline=""))
    if not rows and header in (["true"], ["false"]):
        return [{"answer": header[0]}], False
    rows = rows[:-1] if is_cut else rows
    namespaces = prefixes(snapshot.base_iri)
    shown = [
        {name: compact_iri(value, namespaces) or value for name, value in zip(header, row, strict=False)}
        for row in rows[:limit]
    ]
    return shown, is_cut or len(rows) > limit


def citations(db: Database, query: str, rows: list[Row]) -> list[dict[str, Any]]:
    """The facts that the rows name. Else those, in the query's relations, that are about what they name.

    Facts with both ends in one row, or in the query, put the others out.
    """
    base, namespaces = db.snapshot.base_iri, prefixes(db.snapshot.base_iri)

    def expanded(value: str) -> str:
        prefix, colon, rest = value.partition(":")
        return namespaces[prefix] + rest if colon and prefix in namespaces else value

    in_query = {expanded("".join(groups)) for groups in _NAMED.findall(query)}
    named = [in_query | set(map(expanded, row.values())) for row in rows]
    values = sorted(set().union(*named))
    predicates = [key for key in db.schema.relations if relation_iri(db.schema, key) in values]
    facts = db.rows(
        f"""WITH wanted AS (SELECT unnest($1::VARCHAR[]) AS value),
                seen AS (SELECT entity_id FROM entities WHERE name IN (FROM wanted)
                         OR $2 || entity_id IN (FROM wanted))
           SELECT fact_id, subject_id, s.name, predicate_label, object_id,
                  coalesce(o.name, {VALUE_IN_WORDS}), confidence
           FROM facts JOIN entities s ON s.entity_id = subject_id
                      LEFT JOIN entities o ON o.entity_id = object_id
           WHERE $3 || fact_id IN (FROM wanted)
              OR ((len($4::VARCHAR[]) = 0 OR list_contains($4::VARCHAR[], predicate))
                  AND (subject_id IN (FROM seen) OR object_id IN (FROM seen)))
           ORDER BY $3 || fact_id IN (FROM wanted) DESC,
                    subject_id IN (FROM seen)
                        AND coalesce(object_id IN (FROM seen), object_value IN (FROM wanted)) DESC,
                    confidence DESC, fact_id
           LIMIT 1000""",
        *(values, base, base + FACTS, predicates),
    )

    def closeness(fact: tuple[Any, ...]) -> int:
        fact_id, subject_id, subject, _, object_id, target, _ = fact
        ends = ({base + subject_id, subject}, {base + (object_id or ""), target})
        return max(
            3 if base + FACTS + fact_id in row else sum(bool(end & row) for end in ends) for row in named
        )

    closest = max(map(closeness, facts), default=0)
    facts = [fact for fact in facts if closeness(fact) == closest][:_MOST_CITATIONS]
    quotes = best_quotes(db, [fact[0] for fact in facts])
    return [
        {
            "fact_id": fact_id,
            "subject": subject,
            "relation": label,
            "object": target,
            "confidence": confidence,
        }
        | {"sentence": quotes[fact_id].text}
        | asdict(quotes[fact_id].document)
        for fact_id, _, subject, label, _, target, confidence in facts
    ]
