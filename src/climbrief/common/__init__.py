"""What every stage shares: periods, baselines, array types, notes and name patterns."""
