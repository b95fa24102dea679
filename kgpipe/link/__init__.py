"""Cross-document linking: from the clusters of single documents to entities. `linker.py` shows the steps."""
