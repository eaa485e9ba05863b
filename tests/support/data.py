"""Seeded data, and the way from arrays to files and from JSON back to arrays."""

import json

import numpy as np


def blobs(rows, features=2, classes=2, seed=0):
    """Overlapping normal classes c0, c1, ... in turn. Returns their numbers and labels."""
    index = np.arange(rows) % classes
    numbers = np.random.default_rng(seed).normal(size=(rows, features)) + index[:, None]
    return numbers, np.char.add("c", index.astype(str))


def event_ids(count):
    return np.char.add("e", np.arange(count).astype(str))


def csv(numbers=None, labels=None, **columns):
    """The columns of `numbers` are x0, x1, ... NaN is a missing value."""
    if numbers is not None:
        columns = {f"x{j}": column for j, column in enumerate(np.transpose(numbers))} | columns
    if labels is not None:
        columns["label"] = labels

    rows = zip(*(np.asarray(column).tolist() for column in columns.values()), strict=True)
    return "".join(",".join(map(str, row)) + "\n" for row in [columns, *rows])


def table(shown, rows=None, columns=None):
    """A table of `show --json` as an array, with its rows and columns in the given order."""
    values = np.array(shown["values"], dtype=float)
    if rows is not None:
        values = values[[shown["rows"].index(str(name)) for name in rows]]
    if columns is not None:
        values = values[:, [shown["columns"].index(str(name)) for name in columns]]
    return values


def posterior_matrix(posteriors, classes):
    return np.array([[row["posterior"][str(name)] for name in classes] for row in posteriors])


def clouds(rows, features=4, classes=3, seed=0):
    """Normal classes 0, 1, ... that differ in size, mean and covariance.

    The seed changes the rows, and not their distribution.
    """
    fixed = np.random.default_rng(100)
    means = fixed.normal(size=(classes, features))
    roots = np.eye(features) + fixed.normal(size=(classes, features, features)) / features
    shares = np.linspace(1, 2, classes)

    random = np.random.default_rng(seed)
    labels = random.choice(classes, rows, p=shares / shares.sum())
    noise = np.einsum("nij,nj->ni", roots[labels], random.normal(size=(rows, features)))
    return means[labels] + noise, labels


def with_signs_of(reference, columns):
    """Turns each column, whose sign is arbitrary, to agree with the reference's."""
    return columns * np.sign(np.sum(columns * reference, axis=0))


def settings(*assignments):
    return [f"--set={assignment}" for assignment in assignments]


def payments(count, seed=0):
    """Raw events with ids. Fraud is larger, and more often abroad. Some have a gap."""
    random = np.random.default_rng(seed)
    rows = []
    for row in range(count):
        is_fraud = random.random() < 0.2
        rows.append(
            {
                "id": f"p{row}",
                "amount": round(random.lognormal(3 + is_fraud), 2),
                "age": None if row % 7 == 3 else int(random.integers(18, 80)),
                "merchant_id": int(random.integers(100, 130)),
                "card": {"country": "BR" if random.random() < 0.1 + 0.5 * is_fraud else "DE"},
                "label": "fraud" if is_fraud else "ok",
            }
        )
    return rows


def json_lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)
