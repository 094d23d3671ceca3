"""A fine-tuned multi-label text classifier, as in Sadi et al."""
