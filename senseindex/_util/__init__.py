"""Plumbing that knows nothing of senses."""
