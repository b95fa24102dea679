"""The stages of a build. pipelines/build_kg.py puts them together."""
