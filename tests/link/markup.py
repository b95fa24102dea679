"""Documents for linking tests, with no model: "[Ada Quill|PER] met [Quill|PER|Ada Quill]".

Mentions with one text, or with one third field, are a cluster.
"""

import json
import re

from kgpipe.link.catalogue.corrections import LinkRules
from kgpipe.link.linker import link_profiles
from kgpipe.link.options import LinkingOptions
from kgpipe.link.profiles.mending import mend_clusters
from kgpipe.link.profiles.profile import profile_document
from kgpipe.records import Extraction, Mention, Relation
from kgpipe.schema import Schema, schema_file

SCHEMA = Schema.from_dict(json.loads(schema_file("docred.json").read_text("utf-8")))


def parse(marked, relations=()):
    """`relations` are (subject, predicate, object, confidence), with clusters by their label."""
    text, mentions, clusters = "", [], {}
    for position, part in enumerate(re.split(r"\[(.*?)\]", marked, flags=re.DOTALL)):
        if position % 2:
            part, entity_type, *label = part.split("|")
            cluster = clusters.setdefault(label[0] if label else part, len(clusters))
            mentions.append(Mention(len(text), len(text) + len(part), part, entity_type, cluster))
        text += part
    found = tuple(
        Relation(clusters[s], predicate, clusters[o], sure, ()) for s, predicate, o, sure in relations
    )
    return text, Extraction(tuple(mentions), found)


def profiles_of(documents, corrections=(), date=None):
    """A document is its marked text, or that and its relations. Ids are "0", "1" and so on."""
    parsed = [parse(document) if isinstance(document, str) else parse(*document) for document in documents]
    rules, profiles = LinkRules(corrections), []
    for number, (text, extraction) in enumerate(parsed):
        mended = mend_clusters(text, extraction, SCHEMA, rules.marks_in(str(number)))
        profiles += profile_document(str(number), text, mended, SCHEMA, date)
    return profiles


def link(documents, catalogue=(), **options):
    return link_profiles(
        profiles_of(documents, options.get("corrections", ())),
        SCHEMA,
        LinkingOptions(**options),
        catalogue=catalogue,
    )


def first_entities(documents, **options):
    """The entity of each document's first cluster."""
    entity_of = {member: entity for entity in link(documents, **options) for member in entity.members}
    return [entity_of[str(number), 0] for number in range(len(documents))]


def pattern(documents, **options):
    """A letter for the entity of each document's first cluster, such as "aab"."""
    letters = {}
    entities = first_entities(documents, **options)
    return "".join(letters.setdefault(entity.key, chr(ord("a") + len(letters))) for entity in entities)
