"""The `ddxplus` model: a small network from findings to DDXPlus's 49 labels."""
