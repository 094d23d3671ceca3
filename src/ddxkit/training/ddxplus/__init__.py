"""Training the `ddxplus` model: `python -m ddxkit.training.ddxplus`."""
