"""The flat engine: the laws of mechanics, fitted to a clip. It learns no network, and needs no torch."""
