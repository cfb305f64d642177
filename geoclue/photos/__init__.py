"""Photo files to upright sRGB views, and what the files say of themselves."""
