"""The way from where the arm stands to where a movement begins."""
