"""Everything that imports torch: needs the `train` extra."""
