"""From evidence and priors to a belief, and how a claim fares under it."""
