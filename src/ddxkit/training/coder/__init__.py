"""Rebuilds the bundled coder: `python -m ddxkit.training.coder --help`."""
