"""Data sets and models in `data_dir`, and recordings on their way there."""
