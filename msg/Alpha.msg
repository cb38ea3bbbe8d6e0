# A movement request for the topic executor/alpha.
float64[] alpha
Outcome[] target    # Instead of alpha: the outcome wanted, such as grams = 50.
float64[] offset    # Optional weights added to those of alpha, joint by joint.
string model_id     # If given, the request is refused unless this model is loaded.
bool nearest        # If alpha is infeasible, use the nearest one that is feasible.
bool allow_slowing  # Let a target be slowed too, though that changes the outcome.
string movement     # Instead of alpha: the name of a saved movement.
Outcome[] context   # What is known before the movement, such as target_height = 0.3.
LinkTarget[] via_points  # Bend the movement so that links pass through these places.
bool dose           # Watch the scale, and pour until the target is there.
bool fresh          # Predict from the demonstrations alone, without earlier rollouts.
string task_file    # The id of the task file that measures it, if any. Each has its own rollouts.
