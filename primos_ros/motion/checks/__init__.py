"""What every plan is proved to keep to."""
