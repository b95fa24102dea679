"""The recipes behind `kgpipe/link/names/data`: see docs/linking.md."""
