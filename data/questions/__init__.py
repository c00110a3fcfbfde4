"""Questions: what they claim, how they are worded, and what makes them true."""
