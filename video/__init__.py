"""From a film to tracks."""
