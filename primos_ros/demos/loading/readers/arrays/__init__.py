"""Files of named arrays. Each reader makes a `Tree`, and `recordings` finds the joints in it."""
