"""Text tables, as people and programs write them."""
