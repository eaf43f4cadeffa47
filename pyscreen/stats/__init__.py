"""What screening and selection both use: bases, the projection, Cox, pair counts and FDR."""
