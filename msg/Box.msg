# An obstacle, in the frame of the robot's scene.
string name
float64[3] xyz   # Its centre, m.
float64[3] rpy   # rad
float64[3] size  # m
