"""The build, from top to bottom. It is the same for every corpus, every run and every runner."""

from kgpipe.facts.consistency import weigh_claims
from kgpipe.link.catalogue.matching import Listed
from kgpipe.link.linker import link
from kgpipe.link.matching.rows import Considered, GroupedProfile
from kgpipe.pipeline import (
    catalogue,
    changes,
    commit,
    comparing,
    concepts,
    corrected_facts,
    decision,
    extracting,
    facts,
    file_states,
    ids,
    plan,
    reading,
    skipping,
    storing,
)
from kgpipe.pipeline.flow import Flow


def compose(flow: Flow) -> None:
    flow.stage = "read"
    flow(plan.check_files, flow.barrier(plan.list_snapshot)[plan.FilesToCheck], work="files")
    listed = flow.barrier(plan.list_input)
    indexed = flow(skipping.index_segment, listed[skipping.SegmentToIndex], work="files")
    state = flow(skipping.read_state, listed[skipping.StateFile], work="files")
    known = indexed[skipping.FileInSegment] + [output for rows in state.values() for output in rows]
    compared = flow(skipping.compare_file, listed[skipping.InputFile], known, work="files")
    files = flow(skipping.skip_file, *compared.values(), work="files")
    split = flow(reading.split_files, files[reading.FileToRead], work="files")
    read = flow(reading.read_shards, split[reading.Shards])

    flow.stage = "compare"
    flow.barrier(comparing.note_changes)
    scanned = flow(
        comparing.scan_segment, indexed[skipping.SegmentToScan], files[skipping.SkippedFile], work="files"
    )
    by_url = flow(comparing.match_urls, read[reading.ByUrl], scanned[reading.ByUrl])
    chosen = flow(comparing.choose_versions, read[reading.ById], scanned[reading.ById], by_url[reading.ById])
    rejected = files[reading.NewReject] + read[reading.NewReject] + chosen[reading.NewReject]
    sources = files[reading.SourceRead] + read[reading.SourceRead]
    rejects = flow(comparing.merge_rejects, rejected, files[skipping.EarlierReject], sources, work="files")
    planned = flow.barrier(decision.decide)

    flow.stage = "extract"
    stored = (
        scanned[comparing.KnownText]
        + flow(extracting.read_checkpoint, planned[decision.Checkpoint], work="files")[comparing.KnownText]
    )
    matched = flow(extracting.match_texts, chosen[comparing.Changed], stored)
    extracted = flow(extracting.extract_texts, matched[extracting.ToExtract], work="model")

    flow.stage = "store"
    carried = flow(
        storing.carry_segment,
        planned[decision.OldSegment],
        chosen[comparing.Removed],
        chosen[comparing.Relocated],
        matched[extracting.Moved],
    )
    arriving = matched[extracting.Extracted] + extracted[extracting.Extracted]
    segments = flow(storing.write_segment, carried[storing.Survivors], arriving)
    flow(storing.write_rejects, rejects[comparing.KeptReject], extracted[comparing.KeptReject], work="files")
    states = files[file_states.FileState] + read[file_states.FileState]
    flow(file_states.write_file_states, states, chosen[file_states.Unkept], work="files")

    flow.stage = "link"
    found = flow(catalogue.look_up, segments[catalogue.WantedNames])
    links = link(flow, segments[GroupedProfile], found[Listed])

    flow.stage = "identify"
    old = flow(ids.read_old_table, planned[decision.OldTable])
    earlier = carried[storing.OldIds] + carried[storing.OldClusters]
    followed = flow(
        ids.follow_clusters, segments[storing.NewSegment], links.memberships, links.assignments, earlier
    )
    heirs = flow(ids.find_heir, followed[ids.Vote], old[ids.OldEntityRow], old[ids.OldRedirect])
    named = flow(
        ids.name_entities, links.entities, followed[ids.Presence], heirs[ids.Heir], heirs[ids.Orphan]
    )
    flow(ids.write_entities, named[ids.EntityRow], named[ids.RedirectRow])
    flow(catalogue.write_matches, found[Considered] + links.considered, named[catalogue.MatchedEntity])

    flow.stage = "facts"
    attached = flow(facts.attach_ids, followed[ids.SegmentLinks], named[ids.EntityId])
    right = flow(corrected_facts.assert_right_fact, attached[corrected_facts.NamedEnds])
    weighed = weigh_claims(flow, attached[facts.LinkedClaim] + right[facts.LinkedClaim])

    flow.stage = "write"
    flow(facts.write_facts, *weighed, planned[decision.OldPart])
    stories = flow(concepts.split_subject, attached[concepts.OnSubject])
    flow(
        concepts.write_concept_links,
        flow(concepts.find_concept_links, stories[concepts.InStory])[concepts.LinkRow],
    )
    differing = flow(changes.compare_files, flow.barrier(changes.pair_files)[changes.Comparison])
    flow(changes.write_changes, differing[changes.Differing])

    flow.stage = "commit"
    flow.barrier(commit.commit_snapshot)
