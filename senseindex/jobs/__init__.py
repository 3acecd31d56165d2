"""Corpus jobs: batches, workers and resuming."""
