"""The scripts that are told apart, as Unicode names their letters, and which can be read here."""

from geoclue.writing import tesseract

OWN_SCRIPTS = ("latin", "cjk")
"""Those that the network can read. For the others it gives confident Latin nonsense."""
OTHER_SCRIPTS = (
    "cyrillic", "greek", "arabic", "hebrew", "hangul", "thai", "lao", "khmer", "myanmar",
    "devanagari", "bengali", "gurmukhi", "gujarati", "tamil", "telugu", "kannada", "malayalam",
    "sinhala", "georgian", "armenian", "ethiopic",
)  # fmt: skip


def readable_scripts() -> tuple[list[str], list[str]]:
    """The scripts that can be read on this computer, and those that can only be named."""
    read = [script.capitalize() for script in OTHER_SCRIPTS if script in tesseract.packs()]
    named = [script.capitalize() for script in OTHER_SCRIPTS if script not in tesseract.packs()]
    return ["Latin", "Chinese", "Japanese", *read], named
