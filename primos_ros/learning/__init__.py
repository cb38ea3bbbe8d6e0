"""Environments in which one step is one movement, and learners that search for an outcome.

Importing this package registers `Pour-v0` with Gymnasium, where that is installed.
"""

from contextlib import suppress

with suppress(ImportError):
    import gymnasium

    gymnasium.register("Pour-v0", entry_point="primos_ros.learning.env:PourEnv")
