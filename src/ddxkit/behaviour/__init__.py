"""Behavioural tests: changes to a note, and what a model should do about each."""
