"""The built-in games: pure rules, one file each."""

import lazy_loader

# The public names are listed in __init__.pyi, and each is loaded on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
