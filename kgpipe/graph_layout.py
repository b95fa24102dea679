"""The names at the top of a graph's folder. Input must skip them, and no export may overwrite them."""

MARKER = ".kgpipe"
MANIFEST = "manifest.json"
REPORT = "report.json"
# Each holds a folder for every run that wrote there. A manifest lists the files that are still needed.
STORED_FOLDERS = ("snapshots", "segments", "parts", "catalogues", "changes")
OWN_FOLDERS = (*STORED_FOLDERS, "current", "work")
OWN_NAMES = (MARKER, MANIFEST, REPORT, *OWN_FOLDERS)
