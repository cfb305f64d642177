"""The user's defaults for options, from config.toml."""

from typing import Any

from geoclue import storage
from geoclue.errors import UsageError

_IN_GROUPS = {"clues": "import", "data": "stats"}  # The command that such a table serves.


def defaults_for(program: Any) -> dict[str, dict[str, Any]]:
    """By command. A key at the top serves each command that has the option; a table, its own."""
    path = storage.folder("config") / "config.toml"
    if not path.exists():
        return {}
    import tomllib

    from geoclue.tables import read_text

    try:
        settings = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{path} is not valid TOML: {error}.") from error
    options = {name: _options(command) for name, command in program.commands.items()}
    for group, command in _IN_GROUPS.items():
        options[group] = _options(program.commands[group].commands[command])
    defaults: dict[str, dict[str, Any]] = {name: {} for name in options}
    general = [(list(options), k, v) for k, v in settings.items() if not isinstance(v, dict)]
    own = [
        ([name.lower()], key, value)
        for name, table in settings.items()
        if isinstance(table, dict)
        for key, value in table.items()
    ]
    for commands, key, value in general + own:
        flag = "--" + key.lower().replace("_", "-")
        takers = [(name, options[name][flag]) for name in commands if flag in options.get(name, {})]
        if not takers:
            where = f" for [{commands[0]}]" if len(commands) == 1 else ""
            raise UsageError(f"{path} sets {key!r}, which is not an option{where}.")
        # `format = "jsonl"` at the top is meant for the commands that have such a format.
        if not (fitting := [(name, option) for name, option in takers if _accepts(option, value)]):
            raise UsageError(f"{path} sets {key} to {value!r}, which {flag} does not take.")
        for name, option in fitting:
            defaults[name][option.name] = _as_typed(option, value)
    return defaults | {group: {command: defaults[group]} for group, command in _IN_GROUPS.items()}


def _options(command: Any) -> dict[str, Any]:
    return {flag: option for option in command.params for flag in option.opts if flag[:2] == "--"}


def _as_typed(option: Any, value: Any) -> Any:
    return [value] if option.multiple and not isinstance(value, list) else value


def _accepts(option: Any, value: Any) -> bool:
    import typer

    try:
        option.process_value(typer.Context(typer.core.TyperCommand("")), _as_typed(option, value))
    except typer.BadParameter, TypeError, AttributeError:
        return False
    return True
