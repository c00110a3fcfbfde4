"""From tracks to states, and from states to worlds and their events."""
