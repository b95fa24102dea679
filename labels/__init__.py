"""The model-labelled training corpus, and the tools that check and assemble it."""
