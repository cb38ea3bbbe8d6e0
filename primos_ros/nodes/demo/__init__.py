"""The demo's steps through the real nodes."""
