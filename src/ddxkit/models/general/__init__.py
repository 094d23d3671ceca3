"""The general model: Bayesian reasoning over the knowledge of conditions."""
