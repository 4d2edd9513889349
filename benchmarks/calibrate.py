"""Refit every constant of the default, and write them to src/fewlabel/auto/constants.json.

The members are fitted once on each case of `benchmarks.cases`. The vote's constants then follow the
gradient of a smooth form of the quality score, through the product's own code. Last come the
regressions for the error estimate and for suspect labels.
"""

import json
import warnings
from contextlib import ExitStack
from dataclasses import fields, replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
import torch
from joblib import Memory, Parallel, delayed
from sklearn.linear_model import LogisticRegression

from benchmarks.cases import NAMES, cases_of, scarce_cases_of, suggested_cases_of
from benchmarks.common import parser
from fewlabel.auto import constants
from fewlabel.auto.constants import Table
from fewlabel.auto.judging import estimate, habits, weighing
from fewlabel.auto.judging.evidence import PLACEMENT

SKEW = "skew", "thin skew"
CONTEXT = "always", "labels", "classes", "ease", *habits.HABITS
SIGNS = (
    *CONTEXT[:4], *PLACEMENT, "equal counts", "unequal counts", "counts against even",
    "em against counts", "moments against counts", "members against counts", "em against even",
    "split against even", "held-out size", "lone labels",
)  # fmt: skip
ESTIMATES = "counts", "expected", "moments", "one step", "em", "nearest", "split", "members"
# For each way of labeling, its weight in the loss, and the part of that which is on macro F1.
IMPORTANCE = {
    "few": (2, 0.03),
    "more": (1, 0.03),
    "rare": (1.5, 0.05),
    "slips": (0.7, 0.05),
    "each": (0.3, 0.3),
    "one-sided": (0.3, 0.2),
    "suggested": (0.3, 0.1),
    "scarce": (0.8, 0.5),
    "scarce, suggested": (0.5, 0.5),
    **dict.fromkeys(["even", "unseen", "single"], (0.3, 0.2)),
}
UNITS, BATCH, ESTIMATE_STEPS = 10, 8, 1500
TAIL = 0.045
"""The share of the cases beyond each end of the interval. New tables give a few more."""


def table(rows, columns):
    """From each row's values by column, or its first value alone. All others start at 0."""
    rows = {name: row if isinstance(row, dict) else {columns[0]: row} for name, row in rows.items()}
    values = [[row.get(column, 0) for column in columns] for row in rows.values()]
    return Table(tuple(rows), tuple(columns), torch.tensor(values, dtype=torch.float32))


def starting_point(members):
    """Plain values with a reason. The fit is held near them."""
    scale = {"evidence": {"gap": 1, "noise": -0.8}, "split": 1.8}
    first = {
        "expected": {"always": 1, "even": -1, "quota": -1, "side": -0.7},
        "em": {"quota": 0.8},
        "moments": {"quota": 0.2},
        "members": {"side": 0.5},
    }
    second = {"first": 0.6, "free": 0, "em": {"quota": 0.4}}
    second["corrected"] = {"always": 0.4, "even": -0.4, "quota": -0.4}
    weights = {
        "gain": 1, "gain by correlation": 0.7, "gain by gap": 0.2, "bias": 1, "tilt": {"quota": 1},
        "balance": 0, "clarity": 1.5, "gaps": 0.9, "cuts": 0, "log loss": -0.5, "loss": -1.9,
        "correlation": 0, "dissent": 0, "other shares": 0, "trust": {"always": -1.9, "labels": 0.6},
        "sharpness": 0.1, "pooling": 0, "floor": -7,
    }  # fmt: skip
    offsets = {"firmness": {"always": 2, "labels": 0.7, "classes": 0.75}, "lean": {"sample": 0.4}}
    found = {
        "first weights": table({"prior": 0.5, "correlation": 1.5, "gaps": 3}, ["always"]),
        "members": table(dict.fromkeys(members, 0), CONTEXT),
        "gains": table(dict.fromkeys(members, 0), ["always"]),
        "weights": table(weights, CONTEXT),
        "offsets": table(offsets, CONTEXT),
    }
    for stage, shares in {"first": first, "second": second}.items():
        found[f"{stage} scale"] = table(scale, ["always", "gap", "noise", "classes"])
        found[f"{stage} habits"] = table(dict.fromkeys(habits.HABITS, 0), SIGNS)
        found[f"{stage} shares"] = table(dict.fromkeys(ESTIMATES, 0) | shares, CONTEXT)
    return found


class AsNumpy:
    """torch, with the few places filled in where the product's code needs NumPy's spelling."""

    def __getattr__(self, name):
        return getattr(torch, name)

    def asarray(self, value, dtype):
        return torch.as_tensor(value, dtype=dtype)


def on_tensors():
    stack = ExitStack()
    for module in (constants, habits, weighing, estimate):
        stack.enter_context(patch.object(module, "np", AsNumpy()))
    for module in (habits, weighing):
        stack.enter_context(patch.object(module, "softmax", lambda x: torch.softmax(x, -1)))
    return stack


def as_arrays(tables):
    return {
        name: replace(t, values=t.values.detach().numpy().round(4)) for name, t in tables.items()
    }


def true_shares(case):
    counts = np.bincount(case.answers[case.answers >= 0], minlength=len(case.evidence.counts)) + 0.3
    return counts / counts.sum()


def true_habit(case):
    shares = true_shares(case)
    is_even = np.abs(shares - shares.mean()).sum() / 2 < 0.06 + 0.4 * np.sqrt(
        len(shares) / len(case.answers)
    )
    named = "chosen" if "suggested" in case.habit else {"one-sided": "side"}.get(case.habit)
    uneven = "quota" if case.habit in ("each", "even", "single") else "sample"
    return list(habits.HABITS).index(named or ("even" if is_even else uneven))


def case_loss(case, tables, usual, rng):
    """Each loss is divided by its usual size on this table, as a score of ratios would have it."""
    evidence, n_classes = case.evidence, len(case.evidence.counts)
    rows = rng.permutation(len(case.answers))[: 500 if n_classes < 8 else 300]
    evidence = replace(evidence, open=evidence.open[:, rows].astype("f4"))
    tensors = {f.name: torch.tensor(getattr(evidence, f.name)) for f in fields(evidence)[1:]}
    found = weighing.weigh(replace(evidence, **tensors), tables, least_weight=0)
    answers = torch.tensor(case.answers[rows])
    logits, truth = found.open[answers >= 0], torch.eye(n_classes)[answers[answers >= 0]]
    picked = torch.softmax(3 * logits, 1)
    error = 1 - (picked * truth).sum(1).mean()
    macro = 1 - (2 * (picked * truth).sum(0) / (picked.sum(0) + truth.sum(0) + 1e-6)).mean()
    brier = ((torch.softmax(logits, 1) - truth) ** 2).sum(1).mean() / 2
    now, key = np.array([error.item(), macro.item()]), (case.table, case.habit)
    sizes = usual[key] = 0.7 * usual.get(key, now) + 0.3 * now
    weight, on_macro = IMPORTANCE[case.habit]
    loss = ((1 - on_macro) * error + 0.2 * brier) / (sizes[0] + 0.02) + on_macro * macro / (
        sizes[1] + 0.02
    )
    shares, habit = torch.tensor(true_shares(case)), true_habit(case)
    for reading, strictness in ((found.first, 0.02), (found.reading, 0.12)):
        miss = (reading.shares - shares).abs().sum()
        if "scarce" in case.habit:  # A point of the table is then a large part of a class.
            miss = miss + (reading.shares / shares).log().abs().max()
        loss = loss + strictness * miss
        loss = loss - 0.03 * torch.log(reading.habits[habit] + 1e-6)
    # Small tables are noisy, and are not what the default is for.
    return weight * np.sqrt(min(1, len(case.answers) / 500)) * loss


def fit_weighing(cases, epochs):
    members = sorted({name for case in cases for name in case.evidence.members})
    return descend(cases, starting_point([*members, weighing.NEWCOMER]), epochs)


def fit_skew(cases, tables, epochs):
    """Further columns for skewed labels. All others stay, so no other fit pays for these."""
    start, free = {}, {}
    for name, each in tables.items():
        added = SKEW if "labels" in each.columns else ()
        values = np.pad(each.values, [(0, 0), (0, len(added))])
        start[name] = Table(each.rows, (*each.columns, *added), torch.tensor(values))
        free[name] = torch.tensor([column in SKEW for column in start[name].columns])
    skewed = [case for case in cases if habits.skew_signs(case.evidence.counts)["skew"]]
    return descend(skewed, start, epochs, free)


def descend(cases, start, epochs, free=None):
    """`free` masks the values that may move, by table. By default all may."""
    tables = {name: replace(each, values=each.values.clone()) for name, each in start.items()}
    rates = {
        name: 0.04 if "habits" in name else 0.02 if name in ("members", "gains") else 0.01
        for name in tables
    }
    decays = {name: 5e-5 if "habits" in name else 2e-4 for name in tables}
    decays["members"] = torch.tensor([1e-4] + [5e-4] * (len(start["members"].columns) - 1))
    groups = [{"params": [t.values.requires_grad_()], "lr": rates[n]} for n, t in tables.items()]
    optimizer, steps = torch.optim.Adam(groups, betas=(0.9, 0.99)), epochs * len(cases) // BATCH
    schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda i: min(1, 1.5 * (1 - i / steps)))
    rng, usual = np.random.default_rng(0), {}
    order = np.concatenate([rng.permutation(len(cases)) for _ in range(epochs)])
    with on_tensors():
        for batch in order[: steps * BATCH].reshape(steps, BATCH):
            optimizer.zero_grad()
            for number in batch:
                case_loss(cases[number], tables, usual, rng).backward()
            moves = (decays[n] * (t.values - start[n].values) ** 2 for n, t in tables.items())
            (BATCH * sum(each.sum() for each in moves)).backward()
            for name, mask in (free or {}).items():
                tables[name].values.grad *= mask
            torch.nn.utils.clip_grad_norm_(
                [t.values for t in tables.values()], 10, error_if_nonfinite=True
            )
            optimizer.step()
            schedule.step()
    return as_arrays(tables)


def outcomes(cases, tables):
    """For each case, the signs that the estimate sees and the truth that it should tell."""
    for case in cases:
        evidence = replace(case.evidence, open=case.evidence.open.astype("f4"))
        found = weighing.weigh(evidence, tables)
        held_out = estimate.HeldOut.of(found.judged, evidence.truth)
        truth = {
            "error": np.mean(found.open.argmax(axis=1) != case.answers),
            "unseen": np.mean(case.answers < 0),
            "misplaced": np.abs(found.shares - true_shares(case)).sum() / 2,
        }
        disputed = held_out.probabilities.argmax(axis=1) != evidence.truth
        slips = estimate.slip_signs(evidence, found, held_out)
        yield estimate.error_signs(evidence, found, held_out), truth, slips, disputed


def fit_estimate(cases, found):
    """The shares minimize their cross-entropy, and the interval's ends their quantile loss."""
    names, units = list(found[0][0]), [f"unit {number}" for number in range(UNITS)]
    signs = {n: torch.tensor([float(each[0][n]) for each in found]) for n in names}
    truth = {n: torch.tensor([float(each[1][n]) for each in found]) for n in found[0][1]}
    outputs = {
        "error": {"always": -2, "fitted doubt": 2},
        "below": -0.5,
        "above": -0.5,
        "unseen": {"always": -3, "lone labels": 2},
        "misplaced": -2,
    }
    tables = {
        "estimate units": table(dict.fromkeys(units, 0), names),
        "estimate": table(outputs, names + units),
    }
    tables["estimate units"].values.normal_(std=0.2, generator=torch.Generator().manual_seed(0))
    start = tables["estimate"].values.clone()
    inner, outer = (each.values.requires_grad_() for each in tables.values())
    optimizer = torch.optim.Adam([inner, outer], 0.02)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, ESTIMATE_STEPS)
    rows = torch.tensor([len(case.answers) for case in cases])
    # Missed classes are rare among the cases, and one-sided labels vary more than these do.
    worth = 1 + 4 * (truth["unseen"] > 0.05).float()
    tail = torch.tensor([TAIL / (1 + (case.habit == "one-sided")) for case in cases])
    seen = torch.logit(0.996 * truth["error"] + 0.002)
    with on_tensors():
        for _ in range(ESTIMATE_STEPS):
            out = estimate.network(signs, tables)
            losses = [
                torch.nn.functional.binary_cross_entropy_with_logits(out[n], truth[n], worth)
                for n in truth
            ]
            middle = out["error"].detach()
            luck = estimate.sampling_reach(rows, torch.sigmoid(middle))
            for sign, side in ((-1, "below"), (1, "above")):
                beyond = sign * (seen - middle) - torch.hypot(out[side].exp(), luck)
                losses.append(torch.maximum((1 - tail) * beyond, -tail * beyond).mean())
            # The interval leans on the plain signs, since the units would learn single cases.
            on_units = (outer[1:3, len(names) :] ** 2).sum()
            decay = 7e-4 * (inner**2).sum() + 6e-4 * ((outer - start) ** 2).sum() + on_units
            optimizer.zero_grad()
            (sum(losses) + decay).backward()
            optimizer.step()
            schedule.step()
    return as_arrays(tables)


def fit_slips(cases, found):
    """The threshold gives the best F1 among those that flag at most 1.4% of clean labels."""
    names = list(found[0][2])
    X = np.concatenate([np.column_stack([each[2][n] for n in names]) for each in found])
    disputed, slipped = (
        np.concatenate([each[3] for each in found]),
        np.concatenate([c.slipped for c in cases]),
    )
    habit = np.concatenate([[case.habit] * len(case.slipped) for case in cases])
    weights = np.where(habit == "slips", 4, 1)[disputed]
    model = LogisticRegression(fit_intercept=False, max_iter=1000).fit(
        X[disputed], slipped[disputed], weights
    )
    odds = np.where(disputed, model.decision_function(X), -np.inf)

    def merit(cut):
        flagged = odds > cut
        clean = max(
            flagged[habit == each].mean() for each in ("few", "more", "suggested") if each in habit
        )
        return clean <= 0.014, 2 * np.sum(flagged & slipped) / (
            flagged[habit == "slips"].sum() + slipped.sum()
        )

    values = model.coef_.copy()
    values[0, names.index("always")] -= max(np.linspace(-3, 3, 61), key=merit)
    return {"slips": Table(("suspect",), tuple(names), values.round(4))}


def write(tables):
    """A line for each row, so that a refit gives a diff that can be read."""

    def block(name, each):
        rows = zip(each.rows, each.values.astype(float).round(4).tolist(), strict=True)
        lines = ",\n".join(f"   {json.dumps(row)}: {values}" for row, values in rows)
        columns = json.dumps(each.columns)
        return f' "{name}": {{\n  "columns": {columns},\n  "rows": {{\n{lines}\n  }}\n }}'

    text = ",\n".join(block(name, each) for name, each in (constants.fitted() | tables).items())
    Path(constants.__file__).with_name(constants.FILE).write_text(f"{{\n{text}\n}}\n", "utf-8")


def calibrate(cases, epochs):
    torch.set_num_threads(1)
    usual = [case for case in cases if "scarce" not in case.habit]
    tables = fit_skew(cases, fit_weighing(usual, epochs), epochs)
    estimates = fit_estimate(cases, list(outcomes(cases, tables)))
    return tables | estimates | fit_slips(usual, list(outcomes(usual, tables)))


if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("--data", type=Path, required=True, help="has tables, text and graphs")
    options.add_argument("--cache", help="a folder in which to keep the members' fits")
    options.add_argument("--epochs", type=int, default=12)
    arguments = options.parse_args()
    warnings.simplefilter("ignore")
    makers = map(
        Memory(arguments.cache, verbose=0).cache, (cases_of, suggested_cases_of, scarce_cases_of)
    )
    parts = Parallel(-1)(delayed(make)(name, arguments.data) for make in makers for name in NAMES)
    cases = [case for part in parts for case in part]
    tables = calibrate(cases, arguments.epochs)
    count = sum(each.values.size for each in tables.values())
    print(f"Fitted {count:,} constants to {len(cases):,} cases.")
    if arguments.write:
        write(tables)
