"""The `primos` command."""
