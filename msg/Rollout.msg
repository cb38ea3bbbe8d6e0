# One movement, planned or executed.
string id                   # For `report`. Empty if nothing was sent to a controller.
string model_id
float64[] alpha             # As executed; `nearest` or `target` make it differ from the request.
float64[] offset            # Weights added to those of alpha, by the request or by earlier rollouts.
float64 duration            # Seconds, approach included.
float64 approach_duration
float64 approach_slowing    # 1 at full pace; 2 if it takes twice as long.
float64 movement_slowing
float64 tracking_error      # Largest |measured - commanded| in the controller's feedback, rad.
Outcome[] outcomes          # Measured. Empty when the scale is silent or does not settle.
Prediction[] predicted
uint32 rollouts_used        # The earlier rollouts behind the prediction.
Outcome[] context           # What was known before the movement.
float64[] bowl_position     # Where the plan took the bowl to be; empty without a bowl.
string[] joint_names        # Of the movement as it was measured, without the approach:
float64[] times             # its seconds from 0,
float64[] positions         # and one row of positions for each.
string[] doubts             # Why this model may not be meant for this arm. `plan` gives them too.
bool beyond_demonstrations  # The target lies outside what was demonstrated.
