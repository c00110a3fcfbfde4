"""A study's findings as tables, each beside the paper's figure where it has one."""

from collections.abc import Iterator

from physicsformer.eval import paper
from physicsformer.eval.analysis import errors
from physicsformer.eval.analysis.findings import About, Baseline, Findings, Log
from physicsformer.eval.analysis.probes import TARGETS, Probed
from physicsformer.eval.metrics import METRICS, OVERALL, accuracies
from physicsformer.eval.statistics import by_type, calibration, chance, changed_verdicts, compare
from physicsformer.report.sheets import Cell, Estimate, Table

CONDITIONS = {
    "full": "the model",
    "zero-physics": "zero physics",
    "zero-prefix": "zero prefix, shuffled choices",
    "other-prefix": "another scene's prefix",
    "other-motion": "another scene's motion",
    "swapped-tracks": "swapped tracks",
    "unchanged-worlds": "a removal changes nothing",
    "guessed-constants": "guessed constants, and one world",
    "commonest-answer": "the commonest answer",
    "no-velocity": "velocities removed",
    "adapter-alone": "the adapter's logit, with no language model",
    "same-scene-tokens": "the same 56 scene tokens for every scene",
    "rules": "learned dynamics, by rule",
    "disc-physics": "plain discs, by rule",
    "straight-lines": "straight lines, by rule",
    "poses-alone": "poses alone: no velocity, mass, friction or restitution",
    "unchanged-real": "a change changes nothing",
    "nothing-moves": "nothing moves",
    "jittered-simulator": "the true simulator, from jittered states",
    "text-only": "text-only model",
    "without-physics-bias": "trained without the physics bias",
    "without-curriculum": "trained on the table alone",
    "without-pretraining": "trained on an untrained encoder",
    "without-prefix": "trained with no prefix",
    "without-structure": "trained with the tokens pooled",
    "without-contrast": "trained without the contrastive loss",
    "without-role-probes": "trained without the probes for roles",
    "without-attention-loss": "trained without the loss on attention",
    "without-holds-probe": "trained without the probe for whether a claim holds",
    "without-lm-pretraining": "trained on a random language model",
}
METRIC_NAMES = {
    "per_option": "per option",
    "per_question": "per question",
    "pick_one": "pick-one",
    "right": "open questions",
}
QUOTED = "The paper's figures are quoted: they are for its own model, at frame 64 of other scenes."


def describe(about: About) -> str:
    how = f"{about.adapter}, with the {about.scorer} scorer in {about.precision}"
    lines = [
        f"Model: {about.model}, {'on the query route' if about.route == 'query' else how}. "
        f"Data: {about.data} ({about.source}), split {about.split}, {about.scenes} scenes. Protocol: {about.protocol}."
    ]
    if about.protocol == "frame" and about.data != "official":
        lines.append("The states at frame 64 are estimated from whole tracks, and stand in for annotations.")
    if about.scenes_trained_on:
        lines.append(f"NOT HELD OUT: the model was trained on the labels of {about.scenes_trained_on} of these scenes.")
    return " ".join(lines)


def conditions(findings: Findings) -> dict[str, Log]:
    found = findings.all("conditions", Log)
    return {name: found[name] for name in CONDITIONS if name in found}


def tables(findings: Findings) -> list[Table]:
    logs = conditions(findings)
    full = logs["full"]
    every = [
        *accuracy(logs),
        _table_one(logs),
        differences(logs),
        _cosine(findings.get("cosine", float)),
        _calibration(full),
        _baselines(findings),
        _crowds(findings, full),
        _uses(findings.all("uses", Log)),
        _stages(findings.all("stages", Log), full),
        _saliency(findings.get("saliency", dict[str, float]) or {}),
        *_probes(findings.get("probes", list[Probed]) or []),
        _mistakes(full),
    ]
    return [table for table in every if table.rows]


def score(log: Log, metric: str) -> Estimate | None:
    figure = accuracies(log, of_open=metric not in METRICS).get(OVERALL, {}).get(metric)
    return Estimate(figure.percent, figure.low, figure.high) if figure else None


def _count(log: Log, metric: str) -> int:
    return sum(len(question.marks().get(metric, ())) for question in log)


def metrics_of(log: Log) -> dict[str, str]:
    """Those that it has questions for, with their names."""
    return {metric: name for metric, name in METRIC_NAMES.items() if _count(log, metric)}


def _gain(first: Log, second: Log, metric: str) -> Estimate | None:
    found = compare(first, second, metric)
    return Estimate(found.points, found.low, found.high) if found else None


def accuracy(logs: dict[str, Log]) -> Iterator[Table]:
    for metric, name in metrics_of(logs["full"]).items():
        groups = by_type([question for question in logs["full"] if metric in question.marks()])
        rows: list[list[Cell]] = [
            [CONDITIONS[key], *(score(by_type(log).get(group, []), metric) for group in groups)]
            for key, log in logs.items()
        ]
        if metric in METRICS:
            rows.append(["chance", *(chance(members).get(metric) for members in groups.values())])
        rows.append(["n", *(_count(members, metric) for members in groups.values())])
        yield Table(metric, f"Accuracy, {name}", "Percent, with Wilson 95% intervals.", ["condition", *groups], rows)


def _table_one(logs: dict[str, Log]) -> Table:
    rows: list[list[Cell]] = []
    for key in (key for key in paper.TABLE_I if key in logs):
        for group, log in by_type(logs[key]).items():
            found = compare(logs["full"], log, "pick_one") if key != "full" else None
            tests = (
                [Estimate(found.points, found.low, found.high), found.fisher, found.mcnemar] if found else [None] * 3
            )
            rows.append([CONDITIONS[key], group, score(log, "pick_one"), paper.TABLE_I[key].get(group), *tests])
    note = (
        f"Pick-one. Intervals on the loss resample scenes. Fisher's test is the paper's; McNemar's is paired. {QUOTED}"
    )
    header = ["condition", "questions", "ours", "the paper's", "points lost", "Fisher p", "McNemar p"]
    return Table("table_1", "The paper's Table I", note, header, rows)


def differences(logs: dict[str, Log]) -> Table:
    full, rows = logs["full"], list[list[Cell]]()
    metrics = metrics_of(full)
    tested = "per_question" if "per_question" in metrics else "right"
    for key, log in logs.items():
        if key != "full" and (paired := compare(full, log, tested)):
            gains = (_gain(full, log, metric) for metric in metrics)
            rows.append([CONDITIONS[key], *gains, paired.mcnemar, changed_verdicts(full, log)])
    note = "The model less each condition, over all questions. Intervals resample scenes."
    header = ["condition", *metrics.values(), f"McNemar p, {METRIC_NAMES[tested]}", "answers changed"]
    return Table("differences", "Points lost", note, header, rows)


def side_by_side(first: Log, second: Log) -> Table:
    """Two logs of the same questions."""
    rows: list[list[Cell]] = []
    for group, log in by_type(first).items():
        other = by_type(second)[group]
        for metric, name in metrics_of(log).items():
            if found := compare(other, log, metric):
                gain = Estimate(found.points, found.low, found.high)
                rows.append([group, name, score(log, metric), score(other, metric), gain, found.mcnemar, found.n])
    note = "Percent, with Wilson 95% intervals. The interval on a difference is paired, and resamples scenes."
    return Table("comparison", "Accuracy", note, ["questions", "metric", "A", "B", "B - A", "McNemar p", "n"], rows)


def _cosine(cosine: float | None) -> Table:
    note = "Between a choice's prefix and its prefix with zero physics. Two constant vectors could give -1."
    rows = [] if cosine is None else [[cosine, paper.PREFIX_COSINE]]
    return Table("cosine", "Cosine of real and zeroed prefixes", note, ["ours", "the paper's"], rows)


def _calibration(full: Log) -> Table:
    scored = by_type(full) if full[0].generated is None else {}  # generated text comes with no probability
    rows = [[group, *vars(calibration(log)).values()] for group, log in scored.items()]
    header = ["questions", "expected calibration error", "log loss", "at one constant confidence", "n"]
    return Table("calibration", "Calibration", "Over options, in ten equal bins of the score.", header, rows)


def _baselines(findings: Findings) -> Table:
    rows: list[list[Cell]] = []
    for baseline in findings.all("baselines", Baseline).values():
        asked = {(q.scene_index, q.question_id) for q in baseline.log}
        own = findings.get("crowds/15" if baseline.pool == "crowded" else "conditions/full", Log) or []
        unparsable = sum(not any(choice.verdict for choice in q.choices) for q in baseline.log)
        ours = [q for q in own if (q.scene_index, q.question_id) in asked]
        for name, log, lost in ((baseline.model, baseline.log, unparsable), ("the model", ours, None)):
            if log:
                rows.append(
                    [
                        name,
                        baseline.pool,
                        *(score(by_type(log).get(g, []), "pick_one") for g in paper.GROUPS),
                        len(log),
                        lost,
                    ]
                )
    for name, quoted in paper.HOSTED_MODELS.items():
        rows.append([f"{name} (quoted)", "the paper's", *(quoted.get(group) for group in paper.GROUPS), 1000, None])
    for name, predictive in paper.HOSTED_PREDICTIVE_AT_15.items():
        rows.append([f"{name} (quoted)", "the paper's, 15 objects", None, None, predictive, None, None, None])
    note = (
        "Pick-one, zero-shot, from frame 64 as text. Unparsable replies count as wrong. Quoted rows are from the paper."
    )
    return Table(
        "baselines", "Language models told the scene", note, ["model", "pool", *paper.GROUPS, "n", "unparsable"], rows
    )


def by_object_count(findings: Findings, full: Log) -> tuple[dict[int, Log], dict[int, Log]]:
    """The scenes as they are, and with distractors."""
    counts = findings.get("objects", dict[int, int]) or {}
    natural = {n: [q for q in full if counts[q.scene_index] == n] for n in sorted(set(counts.values()))}
    crowded = findings.all("crowds", Log)
    return natural, {int(n): crowded[n] for n in sorted(crowded, key=int)}


def _crowds(findings: Findings, full: Log) -> Table:
    natural, crowded = by_object_count(findings, full)
    rows: list[list[Cell]] = [
        [f"{n}, as they are", *(score(log, m) for m in METRICS), len(log), None] for n, log in natural.items()
    ]
    for n, log in crowded.items():
        rows.append(
            [f"{n}, with distractors", *(score(log, m) for m in METRICS), len(log), _gain(full, log, "per_option")]
        )
    note = f"The paper's pick-one falls from {paper.TABLE_I['full'][OVERALL]} to {paper.AT_15_OBJECTS} at 15 objects."
    header = ["objects", *(METRIC_NAMES[metric] for metric in METRICS), "questions", "points lost per option"]
    return Table("objects", "Accuracy against object count", note, header, rows)


def _uses(logs: dict[str, Log]) -> Table:
    rows: list[list[Cell]] = [
        [name.replace("-", " "), score(log, "per_option"), _count(log, "per_option")] for name, log in logs.items()
    ]
    return Table("uses", "Other uses", "On simulated scenes from unseen seeds.", ["use", "per option", "n"], rows)


def _stages(logs: dict[str, Log], full: Log) -> Table:
    wrong = [sum(c.verdict != c.label for q in log for c in q.choices) for log in (full, *logs.values())]
    names = [name[2:].replace("-", " ") for name in logs]
    rows: list[list[Cell]] = [
        [name, before - after, after] for name, before, after in zip(names, wrong, wrong[1:], strict=False)
    ]
    note = f"{wrong[0]} of {_count(full, 'per_option'):,} options are wrong. Each row makes one more stage true."
    last: list[list[Cell]] = [["adapter", wrong[-1], 0]] if rows else []
    return Table("stages", "Errors by stage", note, ["stage", "errors that were its own", "errors left"], rows + last)


def _saliency(shares: dict[str, float]) -> Table:
    total = sum(paper.SALIENCY.values())
    rows: list[list[Cell]] = [
        [group, share, 100 * paper.SALIENCY[group] / total if group in paper.SALIENCY else None]
        for group, share in shares.items()
    ]
    note = (
        "Percent of the answers' gradient by the encoder's input. What the data does not give, such as mass, has none."
    )
    return Table("saliency", "Saliency", note, ["features", "ours", "the paper's"], rows)


def _probes(probed: list[Probed]) -> Iterator[Table]:
    untrained = {(p.fitted_on, p.tested_on, p.layer): p.scores for p in probed if p.encoder == "untrained"}

    def cells(p: Probed, quoted: dict[str, float]) -> list[Cell]:
        return [
            c for t in TARGETS for c in (p.scores[t], untrained[p.fitted_on, p.tested_on, p.layer][t], quoted.get(t))
        ]

    trained = [p for p in probed if p.encoder == "trained"]
    columns = [f"{target}{kind}" for target in TARGETS for kind in ("", ", untrained", ", the paper's")]
    note = "R squared, and balanced accuracy for collision (the paper's is plain accuracy). Five folds, split by scene."
    own = [p for p in trained if p.fitted_on == p.tested_on == "questions"]
    yield Table(
        "probes",
        "Linear probes by layer",
        note,
        ["layer", *columns],
        [[p.layer, *cells(p, paper.PROBES.get(p.layer, {}))] for p in own],
    )
    rows: list[list[Cell]] = [
        [
            p.fitted_on,
            p.tested_on,
            p.scenes,
            *cells(p, paper.DOMAIN_PROBES[p.fitted_on] if p.fitted_on == p.tested_on else {}),
        ]
        for p in trained
        if p.layer == "pooled"
    ]
    note = "On the pooled output, for the scenes of these questions and for unseen episodes of the curriculum."
    yield Table("domains", "Probes across domains", note, ["fitted on", "tested on", "scenes", *columns], rows)


def _mistakes(full: Log) -> Table:
    groups, rows = by_type(full), list[list[Cell]]()
    for level, count in (("verdict", errors.wrong_verdicts), ("pick", errors.wrong_picks)):
        counted = {group: count(log) for group, log in groups.items()}
        rows += [
            [level, kind, *(counted[group][kind] for group in groups)] for kind, _ in counted[OVERALL].most_common()
        ]
    note = f"Counts. In the paper, {paper.PAIR_SWAPS}% of wrong picks are object-pair swaps."
    return Table("errors", "Errors by kind", note, ["wrong", "kind", *groups], rows)
