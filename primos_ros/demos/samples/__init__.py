"""From raw samples to one clean timeline. Files and the recorder share this."""
