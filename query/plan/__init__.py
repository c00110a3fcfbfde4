"""The edit after which a goal most often comes true."""
