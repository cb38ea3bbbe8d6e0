"""`primos doctor`: checks of a running system."""
