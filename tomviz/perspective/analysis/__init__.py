"""A study's figures, and the sentences that state them."""
