"""Comparisons with the baselines, their plots, and a model's report."""
