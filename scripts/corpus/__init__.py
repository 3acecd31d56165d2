"""Tools that extend and check the written corpus in `build/corpus`."""
