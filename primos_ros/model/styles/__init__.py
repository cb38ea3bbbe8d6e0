"""Styles: groups of demonstrations that take different ways, such as either side of a post."""
