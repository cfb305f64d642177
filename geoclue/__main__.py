"""`python -m geoclue`."""

from geoclue.cli.main import run_as_process

run_as_process()
