"""The search core: tree storage, the four steps, and the drivers that run them."""
