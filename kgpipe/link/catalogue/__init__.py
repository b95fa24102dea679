"""The user's own knowledge: catalogues and corrections."""
