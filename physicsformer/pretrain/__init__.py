"""The 13-level curriculum, and the data sets of each pretraining stage."""
