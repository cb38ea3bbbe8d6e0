"""The pouring task: the only code that knows grams, spills and the scale."""
