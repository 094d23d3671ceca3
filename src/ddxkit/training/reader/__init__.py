"""Training the reader: `python -m ddxkit.training.reader`."""
