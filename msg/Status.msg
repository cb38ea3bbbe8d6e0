# How a request ended.

uint8 OK=0
uint8 INVALID_REQUEST=1  # The request cannot be used as it is.
uint8 NOT_FOUND=2        # It names something that does not exist.
uint8 ALREADY_EXISTS=3   # It would replace something without asking to.
uint8 MODEL_MISMATCH=4   # It names another model's id.
uint8 NOT_READY=5        # The model, the controller or joint states are missing, or the arm moves.
uint8 BUSY=6             # Another movement or recording is under way.
uint8 STOPPED=7          # The executor is stopped, or a stop ended the movement.
uint8 UNSAFE=8           # The movement would break a limit or collide.
uint8 CANCELED=9         # Its client canceled the movement.
uint8 MOTION_FAILED=10   # The movement was sent, and did not reach its goal.
uint8 STORAGE_FAILED=11  # The disk refused a read or a write.
uint8 INTERNAL_ERROR=12  # A fault in this package; the node's log has the traceback.

uint8 code
string message  # The cause, and what to do next.
