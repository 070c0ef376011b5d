"""All that is special to sea level. The general code does not import this package."""
