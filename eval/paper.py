"""Figures quoted from "Grounded Physics Representations Enable Causal Reasoning in Language Models" (Pokora and Zhao).

Accuracies are pick-one percentages at frame 64, by question type.
"""

GROUPS = ("overall", "explanatory", "predictive", "counterfactual")

# Table I: 1,998 questions on scenes 14499-14999.
TABLE_I = {
    "full": dict(zip(GROUPS, (69.2, 79.4, 63.4, 63.6), strict=True)),
    "zero-physics": dict(zip(GROUPS, (7.2, 16.2, 1.9, 2.4), strict=True)),
    "zero-prefix": dict(zip(GROUPS, (65.6, 75.9, 55.7, 61.5), strict=True)),
}
PREFIX_COSINE = -0.85
AT_15_OBJECTS = 63.1
PAIR_SWAPS = 78.1  # percent of wrong picks

# Those of Figure 3 and section V-C that the text states, on pools of 1,000 questions.
HOSTED_MODELS = {
    "Llama-3.3-70B": {"overall": 62.5, "counterfactual": 65.5},
    "Claude 4.5 Sonnet": {"overall": 59.6, "explanatory": 75.8},
    "GPT-4o": {"overall": 59.4, "explanatory": 68.5, "predictive": 23.7, "counterfactual": 66.4},
    "Gemini 2.0 Flash": {"overall": 59.0},
    "Qwen2.5-7B": {"predictive": 52.5},
    "Qwen3-235B": {"predictive": 38.6},
}
HOSTED_PREDICTIVE_AT_15 = {"DeepSeek-V3": 53.8, "Llama-3.3-70B": 48.8, "GPT-4o": 26.2, "Claude 4.5 Sonnet": 16.9}

# Gradient magnitudes, on a scale of their own.
SALIENCY = {
    "position": 694.3,
    "velocity": 390.2,
    "mass and size": 334.1,
    "friction": 253.8,
    "colour": 183.1,
    "shape": 133.1,
}

# By layer and target. Count and centroid are R squared, and collision is plain accuracy.
PROBES = {
    "input": {"count": 0.998, "collision": 0.925},
    "embedding": {"centroid": 0.87},
    "pooled": {"count": 0.056, "collision": 0.925},
}
DOMAIN_PROBES = {"questions": {"count": 0.42, "centroid": 0.64}, "curriculum": {"count": 0.42, "centroid": 0.83}}
