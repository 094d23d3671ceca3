"""The findings vocabulary and the conditions, as data files and their readers."""
