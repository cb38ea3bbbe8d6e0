# One result of a movement, such as "grams". A missing outcome is left out, never zero.
string name
float64 value
