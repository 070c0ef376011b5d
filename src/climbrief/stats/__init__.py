"""Arrays to numbers.

Functions take xarray objects with named dimensions, and never change their arguments. Any other dimension, such as
`location`, is kept, and the numbers at each of its places are those of that place alone.
"""
