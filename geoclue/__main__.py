"""`python -m geoclue`."""

from geoclue.cli.main import main

main()
