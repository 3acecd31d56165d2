"""Step 1: from text to tokens and windows."""
