"""Monte Carlo tree search for games: written in Python, run at native speed."""

import lazy_loader

# The public names are listed in __init__.pyi, and each is loaded on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
