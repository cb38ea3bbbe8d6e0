# A movement request for the topic executor/alpha.
float64[] alpha
Outcome[] target    # Instead of alpha: the outcome wanted, such as grams = 50.
float64[] offset    # Optional weights added to those of alpha, joint by joint.
string model_id     # If given, the request is refused unless this model is loaded.
bool nearest        # If alpha is infeasible, use the nearest one that is feasible.
bool allow_slowing  # Let a target be slowed too, though that changes the outcome.
