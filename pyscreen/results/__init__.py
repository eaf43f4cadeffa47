"""Plain, versioned records of what a call found."""
