"""A query's value in each sampled world, and the vote among them."""
