"""The output folder: its manifest, snapshots and stored extractions. docs/format.md describes it."""
