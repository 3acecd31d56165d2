"""Corpora, as passages, instances and cached features."""
