"""The executor: requests in, checked and watched movements out."""
