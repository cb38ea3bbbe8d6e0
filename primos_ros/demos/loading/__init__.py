"""From users' own files to demonstrations."""
