"""The workbench: a page on this machine where a person narrows an answer down."""
