"""`geoclue plugins` and `geoclue models`."""

from typing import TYPE_CHECKING

import geoclue
from geoclue.cli import console
from geoclue.reports.layout import heading, wrapped

if TYPE_CHECKING:
    from geoclue.hookspecs import Spec

_INDENT = "    "


def plugins() -> None:
    """List what is installed: encoders, clue sources, priors, evidence and formats.

    \b
    Example:
      geoclue plugins
    """
    from geoclue.registry import installed

    lines = []
    for shelf in installed().shelves:
        lines += ["", heading(f"{shelf.kind.capitalize()}s")]
        for name, spec in shelf.specs.items():
            lines.append(wrapped(spec.summary, f"  {name:<11} "))
            if isinstance(spec, geoclue.EvidenceSpec) and spec.details:
                lines.append(wrapped(spec.details(), " " * 14))
            lines.append(
                wrapped("; ".join([*_facts(spec), f"from {shelf.plugins[name]}"]), " " * 14)
            )
        if not shelf.specs:
            lines.append("  none")
    console.write(["\n".join(lines[1:]), "\n"])


def models() -> None:
    """List the encoders, with licence, download size and accuracy.

    \b
    Example:
      geoclue models
    """
    from geoclue.registry import installed

    lines = []
    for spec in installed().encoders.specs.values():
        facts = _facts(spec)
        if spec.is_downloaded:
            facts.append("downloaded" if spec.is_downloaded() else "not downloaded")
        lines += ["", heading(spec.usage)]
        lines += [wrapped(spec.summary, _INDENT), wrapped("; ".join(facts), _INDENT)]
        if spec.accuracy:
            lines.append(wrapped(f"accuracy, {spec.accuracy}", _INDENT))
    console.write(["\n".join(lines[1:]), "\n"])


def _facts(spec: Spec) -> list[str]:
    facts = [f"licence: {spec.licence}"]
    if isinstance(spec, geoclue.EncoderSpec) and spec.megabytes:
        facts.append(f"{spec.megabytes:,} MB")
    if isinstance(spec, geoclue.PriorSpec) and spec.example:
        facts.insert(0, f"e.g. {spec.example}")
    if isinstance(spec, geoclue.EvidenceSpec):
        facts.insert(0, "on by default" if spec.is_default else f"add --with {spec.usage}")
    if isinstance(spec, geoclue.FormatSpec) and spec.endings:
        facts.insert(0, ", ".join(spec.endings))
    return facts
