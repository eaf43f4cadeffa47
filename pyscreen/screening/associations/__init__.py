"""Many responses at once: a quick sieve of all pairs, then the exact test of the promising."""
