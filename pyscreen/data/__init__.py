"""What the user passed, checked once: a Response, and Features that yield column blocks."""
