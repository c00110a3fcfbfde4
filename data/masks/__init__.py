"""From a detector's masks of CLEVRER's videos to tracks."""
