"""From a note to its findings, age and sex."""
