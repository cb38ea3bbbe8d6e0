"""What several nodes and clients share."""
