# How a movement request ended; on the topic executor/result.
Status status
Rollout rollout
