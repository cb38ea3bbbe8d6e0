"""`primos teach`: a guided teaching session."""
