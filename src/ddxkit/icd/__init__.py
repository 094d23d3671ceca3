"""ICD-10-CM: the tree of codes, and the coder that maps diagnosis names onto it."""
