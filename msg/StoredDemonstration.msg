# One demonstration of a data set.
string name
string[] joint_names
uint32 samples
float64 duration  # s
Outcome[] outcomes
Outcome[] context
bool excluded     # Fits pass over it.
string[] warnings
