"""The command line: the only code that prints or exits.

A command imports the library inside its function, so that `--help` stays quick.
"""
