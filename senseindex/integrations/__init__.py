"""senseindex in other libraries."""
