"""`primos robot init`: the first YAML for a user's own arm."""
