"""How results/ is written: whole files, by one run at a time, each with a receipt."""
