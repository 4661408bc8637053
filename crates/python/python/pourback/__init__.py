"""Data preparation for machine learning that runs backwards."""
