"""Diagnosing and coding whole files: in one process or on Ray, and resuming after a kill."""
