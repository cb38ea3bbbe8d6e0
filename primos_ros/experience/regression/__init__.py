"""From demonstrations and rollouts to the outcome of any movement."""
