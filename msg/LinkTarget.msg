# A Cartesian via-point: where a link is to be at one moment of the movement.
string link          # A link of the robot's description, or "cup".
float64 phase        # How far along the movement, between 0 (its start) and 1 (its end).
float64[3] position  # x, y, z in m, in the frame of the robot's scene.
