"""An engine turns a `Setup` into motion and contacts."""
