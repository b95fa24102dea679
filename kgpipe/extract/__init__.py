"""The TAG model: from a text to its mentions, clusters and relations."""
