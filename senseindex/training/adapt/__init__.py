"""The method "adapt": teach a finished student and its sense vectors the written corpus."""
