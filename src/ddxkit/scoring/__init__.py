"""Flat and hierarchical scores of differentials, and the leaderboard that compares systems."""
