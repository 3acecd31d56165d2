"""From an inventory and a checkpoint to an index."""
