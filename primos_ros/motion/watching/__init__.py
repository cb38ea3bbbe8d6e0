"""Judging from joint states whether an arm follows, rests or comes near something."""
