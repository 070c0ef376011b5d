"""A seeded CMIP6-style archive with a known truth, and observations to match."""
