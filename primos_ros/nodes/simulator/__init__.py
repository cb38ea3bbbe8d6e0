"""The embedded simulator, behind the topics and actions of a real robot."""
