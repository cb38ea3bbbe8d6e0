"""What earlier rollouts say about later ones."""
