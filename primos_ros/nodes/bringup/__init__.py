"""What the launch files need. Only `actions` imports `launch`, so the rest is tested without it."""
