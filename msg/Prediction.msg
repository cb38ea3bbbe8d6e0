# What the model expects of one outcome.
string name
float64 mean
float64 std
