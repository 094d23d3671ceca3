"""Assessments as people and programs read them."""
