"""Results to typed findings. Every number is a table's cell, or a count of its rows; every verdict is made here."""
