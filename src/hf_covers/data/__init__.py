"""Corpora, and the examples that training draws from them."""
