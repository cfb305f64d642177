"""Says where a photo was taken, how sure it is and why.

The public names are listed in `__init__.pyi`. Each is imported on first use, so that importing
geoclue costs nothing.
"""

import os

import lazy_loader

# Each library reads its switch as it is imported, and any of them may import another. onnxruntime
# would report usage and store a device id, and the Hub's client report on each download;
# transformers can fetch GPU code from the Hub.
os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")
os.environ.setdefault("USE_HUB_KERNELS", "0")

__version__ = "0.1.0"
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
