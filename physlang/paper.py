"""Figures quoted from *PhysLang* (Arnob and Wasi). A pair is a mean over three seeds and half its 95% interval."""

# Tables 2 and 3: mean squared error by split.
ERRORS = {
    "mlp": {"train": (0.320, 0.140), "compositional": (0.861, 0.084), "contradiction": (1.587, 0.242)},
    "gru": {
        **{"train": (1.155, 0.006), "compositional": (1.673, 0.212), "contradiction": (2.573, 0.993)},
        **{"shuffled": (3.130, 0.372), "wrong": (3.662, 0.865)},
    },
    "lstm": {
        **{"train": (0.563, 0.096), "compositional": (1.066, 0.107), "contradiction": (1.956, 0.611)},
        **{"shuffled": (2.221, 0.308), "wrong": (2.747, 0.453)},
    },
    "transformer": {
        **{"train": (2.577, 0.231), "compositional": (1.855, 0.416), "contradiction": (3.701, 2.694)},
        **{"shuffled": (3.884, 1.541), "wrong": (4.237, 0.490)},
    },
    "mamba": {
        **{"train": (2.833, 0.122), "compositional": (3.273, 0.871), "contradiction": (4.093, 1.059)},
        **{"shuffled": (5.221, 0.866), "wrong": (5.959, 1.063)},
    },
    "mamba2": {
        **{"train": (2.479, 0.504), "compositional": (2.743, 0.677), "contradiction": (3.921, 2.036)},
        **{"shuffled": (4.808, 1.856), "wrong": (5.371, 0.571)},
    },
}

# Table 2: the percent rise in error from train to compositional, and to contradiction.
GAPS = {
    "mlp": (169.2, 396.6),
    "gru": (44.8, 122.7),
    "lstm": (89.5, 247.5),
    "transformer": (-28.0, 43.6),
    "mamba": (15.5, 44.5),
    "mamba2": (10.6, 58.2),
}

# Table 3: the same from train to shuffled.
SENSITIVITY = {
    "gru": (170.9, 13.1),
    "lstm": (295.9, 33.7),
    "transformer": (51.0, 26.7),
    "mamba": (84.4, 14.7),
    "mamba2": (93.3, 18.1),
}

# Table 4, against the MLP on the compositional split: the percent less error, Cohen's d and p.
AGAINST_MLP = {
    "gru": (-94.4, -7.27, 0.0063),
    "lstm": (-23.9, -3.28, 0.0296),
    "transformer": (-115.6, -5.82, 0.0097),
    "mamba": (-280.4, -6.70, 0.0073),
    "mamba2": (-218.7, -6.17, 0.0087),
}

# Table 5, on a GPU: parameters, minutes for 100 epochs, seconds an epoch, and peak megabytes.
COSTS = {
    "mlp": (678_000, 0.6, 0.2, 87.0),
    "gru": (1_300_000, 0.9, 0.4, 87.0),
    "lstm": (3_600_000, 1.4, 0.5, 124.0),
    "transformer": (990_000, 1.4, 0.6, 87.0),
    "mamba": (674_000, 1.4, 0.7, 87.0),
    "mamba2": (676_000, 2.3, 1.1, 278.0),
}
