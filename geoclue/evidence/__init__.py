"""Sources of evidence: the contract, and those that are built in."""
