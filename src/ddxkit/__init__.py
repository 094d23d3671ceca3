"""Differential diagnosis from free text, ICD-10-CM coding and hierarchical scoring."""

__version__ = "0.1.0"
