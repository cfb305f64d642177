"""Says where a photo was taken, how sure it is and why.

The public names are listed in `__init__.pyi`. Each is imported on first use, so that importing
geoclue costs nothing.
"""

import lazy_loader

__version__ = "0.1.0"
DEFAULT_ENCODER = "siglip2"
TRAINING_ENCODER = "siglip2-layers"
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
