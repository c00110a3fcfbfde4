"""The encoder: the trunk, its heads and the contact detector."""
