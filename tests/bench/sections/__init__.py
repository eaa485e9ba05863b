"""The benchmark's sections. Each is a function from a Plan to records and targets."""
