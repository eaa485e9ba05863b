"""efda merge: shards add up to the fit of all their rows, and none counts twice."""

import itertools
import signal

import numpy as np
import pytest
from numpy.testing import assert_allclose

from support.data import clouds, csv, event_ids, posterior_matrix, settings
from support.fits import assert_is_fit_of, class_weights

NUMBERS, LABELS = clouds(300)


@pytest.fixture
def shard(efda, folder):
    """Creates a model, teaches it the rows and exports it."""

    def make(name, rows, *spec, learning=()):
        efda("create", name, *(spec or ("--kind", "lda")))
        efda("learn", "-", "--model", name, *learning, stdin=rows)
        efda("export", folder / name, "--model", name)
        return folder / name

    return make


def part(rows):
    return csv(NUMBERS[rows], LABELS[rows])


def merge(efda, model, *files):
    reply = efda.json("merge", *files, "--model", model)
    assert reply["exact"]
    return reply["added"], reply["replaced"], reply["skipped"]


def test_shards_with_other_classes_and_column_orders_merge_in_any_order(daemon, efda, shard):
    backwards = {f"x{j}": NUMBERS[LABELS == 2, j] for j in (3, 2, 1, 0)}
    files = [
        shard("a", part(LABELS == 0)),
        shard("b", part(LABELS == 1)),
        shard("c", csv(labels=LABELS[LABELS == 2], **backwards)),
    ]
    for number, order in enumerate(itertools.permutations(files)):
        assert merge(efda, f"all{number}", *order) == (3, 0, 0)
        assert_is_fit_of(daemon.show(f"all{number}"), NUMBERS, LABELS)


@pytest.mark.parametrize("kind", ["lda", "qda", "pda", "efda"])
def test_categories_gaps_and_features_of_one_shard_are_aligned_by_name(efda, shard, kind):
    colours = np.array(["red", "green", "blue", "grey"])[LABELS + (np.arange(300) % 2)]
    numbers = NUMBERS.copy()
    numbers[:120, 3] = np.nan
    rows = csv(numbers, LABELS, colour=colours)

    shard("whole", rows, "--kind", kind)
    east = shard("east", csv(numbers[:120, :3], LABELS[:120], colour=colours[:120]), "--kind", kind)
    west = shard("west", csv(numbers[120:], LABELS[120:], colour=colours[120:]), "--kind", kind)
    efda("merge", east, west, "--model", "merged")

    merged, whole = (
        efda("predict", "-", "--json", "--model", model, stdin=rows).json_lines
        for model in ("merged", "whole")
    )
    assert_allclose(
        posterior_matrix(merged, range(3)), posterior_matrix(whole, range(3)), atol=1e-6
    )


def test_a_shard_counts_once_and_a_newer_export_replaces_it(daemon, efda, shard, folder):
    old = shard("east", part(slice(100)))
    shard("all", part(slice(200, 300)))
    assert merge(efda, "all", old) == (1, 0, 0)
    assert merge(efda, "all", old) == (0, 0, 1)

    efda("learn", "-", "--model", "east", stdin=part(slice(100, 200)))
    daemon.restart(signal.SIGKILL)
    efda("export", folder / "new", "--model", "east")
    assert merge(efda, "all", folder / "new") == (0, 1, 0)
    assert merge(efda, "all", old) == (0, 0, 1)
    assert_is_fit_of(daemon.show("all"), NUMBERS, LABELS)


def test_a_shard_that_comes_by_two_ways_or_comes_home_counts_once(daemon, efda, shard, folder):
    common = shard("common", part(slice(100)))
    for name, rows in (("left", slice(100, 200)), ("right", slice(200, 300))):
        shard(name, part(rows))
        merge(efda, name, common)
        efda("export", folder / name, "--model", name)

    assert merge(efda, "top", folder / "left", folder / "right", common) == (3, 0, 2)
    efda("export", folder / "top", "--model", "top")
    assert merge(efda, "common", folder / "top") == (2, 0, 1)
    for model in ("top", "common"):
        assert_is_fit_of(daemon.show(model), NUMBERS, LABELS)


def test_copies_of_one_model_share_its_rows_and_add_their_own(daemon, efda, shard, folder):
    seed = shard("seed", part(slice(100)))
    for name, rows in (("left", slice(100, 200)), ("right", slice(200, 300))):
        efda("import", seed, "--model", name)
        efda("learn", "-", "--model", name, stdin=part(rows))
        efda("export", folder / name, "--model", name)

    merge(efda, "all", folder / "left", folder / "right")
    assert_is_fit_of(daemon.show("all"), NUMBERS, LABELS)


def test_a_copy_that_dropped_a_class_merges_alike_in_either_order(daemon, efda, shard, folder):
    original = shard("original", part(slice(300)))
    efda("import", original, "--model", "copy")
    efda("drop-class", "0", "--model", "copy")
    efda("export", folder / "copy", "--model", "copy")

    efda("merge", original, folder / "copy", "--model", "one")
    efda("merge", folder / "copy", original, "--model", "other")
    assert class_weights(daemon.show("one")) == class_weights(daemon.show("other"))


def test_a_merged_model_still_retracts_its_own_events(daemon, efda, shard):
    shard("default", csv(NUMBERS[:100], LABELS[:100], id=event_ids(100)))
    efda("learn", "-", stdin=csv(np.full((1, 4), 1e12), [0], id=["huge"]))
    merge(efda, "default", shard("other", part(slice(100, 300))))

    daemon.restart()
    efda("retract", "huge", "e0")
    assert_is_fit_of(daemon.show(), NUMBERS[1:], LABELS[1:])


def test_shards_that_forget_are_weighted_by_their_events_times(daemon, efda, shard):
    seconds = np.arange(300) * 10
    spec = ("--kind", "lda", *settings("half_life=10min"))
    timed = ("--time-column", "t")
    files = [
        shard(name, csv(NUMBERS[rows], LABELS[rows], t=seconds[rows]), *spec, learning=timed)
        for name, rows in (("late", slice(200, 300)), ("early", slice(200)))
    ]
    merge(efda, "all", *files)
    assert_is_fit_of(daemon.show("all"), NUMBERS, LABELS, 2 ** ((seconds - 2990) / 600))


@pytest.mark.parametrize(
    ("spec", "difference"),
    [
        ("--kind qda", "of the kind qda, and this one of lda"),
        ("--kind lda --set estimate=mle", 'estimate is "mle" in the file'),
        ("--kind lda --set half_life=50", 'half_life is "50" in the file'),
        ("--kind lda --feature x0=categorical", '"x0" is categorical in the file'),
    ],
)
def test_an_incompatible_model_is_refused_with_the_difference(
    daemon, efda, shard, spec, difference
):
    shard("default", part(slice(300)))
    other = shard("other", "x0,label\n1,a\n2,b\n", *spec.split())
    assert difference in efda("merge", other, status=1).err
    assert_is_fit_of(daemon.show(), NUMBERS, LABELS)


def test_a_kind_that_does_not_merge_says_so(daemon, efda, shard):
    file = shard("glm", part(slice(100)), "--kind", "glm")
    assert "does not merge" in efda("merge", file, "--model", "all", status=1).err
    assert [model["name"] for model in daemon.status()["models"]] == ["glm"]


def test_a_damaged_file_is_refused_and_changes_nothing(daemon, efda, shard):
    shard("default", part(slice(300)))
    whole = shard("other", part(slice(100))).read_bytes()
    flipped = bytearray(whole)
    flipped[len(whole) // 2] ^= 1

    for damaged in (whole[:-40], bytes(flipped)):
        efda("merge", "-", stdin=damaged, status=1)
    assert_is_fit_of(daemon.show(), NUMBERS, LABELS)
