"""The DDXPlus dataset: its files, its codes and its patients as text."""
