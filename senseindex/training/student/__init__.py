"""The small encoder that ships whole."""
