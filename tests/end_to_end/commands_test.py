"""Each command of `efda`, as a user runs it."""

import gzip
import json
import re
import signal

import numpy as np
import pytest
from numpy.testing import assert_allclose

from support.cli import Cli, run
from support.daemon import ON_LOOPBACK
from support.data import blobs, csv, posterior_matrix, table

COMMANDS = "publish learn predict subscribe evaluate status show list refusals create reset delete"
COMMANDS += " export backup import keygen"

# With estimate=mle: means 0 and 4, variance 1, so the log-odds of "high" are 4x - 8.
TRAINING = "x,label\n-1,low\n1,low\n3,high\n5,high\n"
FAULTY = "id,x,label\ne1,1,a\ne2,oops,a\ne3,2,b\ne4,1e200,b\ne5,3\ne6,4,b\n"


def train(efda, model="default"):
    efda("create", model, "--kind", "lda", "--set", "estimate=mle")
    efda("learn", "-", "--model", model, stdin=TRAINING)


def test_help_and_version():
    for command in COMMANDS.split():
        assert f"Example: efda {command} " in run("efda", command, "--help").out
    assert run("efda", "--version").out == run("efdad", "--version").out
    assert "publish" in run("efda", status=1).err
    assert run("efda", "unheard-of", status=None).status != 0


@pytest.mark.parametrize("options", [[], ON_LOOPBACK], ids=["ipc", "tcp"])
def test_publish_and_subscribe_need_only_the_control_endpoint(make_daemon, options):
    status = make_daemon(*options).status()
    assert status["feed"].startswith("tcp://127.0.0.1:" if options else "ipc://")
    efda = Cli("--control", status["control"])

    ids = [f"e{row}" for row in range(200)]
    with efda.subscribe("--count", 200, "--json") as subscriber:
        result = efda.json("publish", "-", stdin=csv(*blobs(200), id=ids))
        posteriors = subscriber.finish().json_lines

    assert (result["published"], result["refused"], result["missed"]) == (200, 0, 0)
    assert [row["id"] for row in posteriors] == ids
    assert [row["predicted"] for row in posteriors[:2]] == [None, None]
    assert {row["predicted"] for row in posteriors[2:]} == {"c0", "c1"}
    assert_allclose(posterior_matrix(posteriors[2:], ["c0", "c1"]).sum(axis=1), 1, atol=1e-6)


def test_show(efda):
    train(efda)
    shown = efda.json("show")
    assert (shown["kind"], shown["learned"]) == ("lda", 4)
    assert [(k["name"], k["weight"]) for k in shown["classes"]] == [("low", 2), ("high", 2)]
    assert_allclose(table(shown["means"]), [[0], [4]])

    text = efda("show").out
    assert all(word in text for word in ("4 events learned", "pooled_covariance", "coefficients"))


def test_predict_keeps_the_order_and_learns_nothing(efda):
    train(efda)
    before = efda.json("show")
    text = "id,x,label\nfirst,3,other\n,1,other\n"
    first, second = efda("predict", "-", "--json", stdin=text).json_lines

    assert (first["id"], first["predicted"], second["predicted"]) == ("first", "high", "low")
    assert "id" not in second
    assert first["posterior"]["high"] == pytest.approx(1 / (1 + np.exp(-4)), abs=1e-6)
    assert re.match(r"first +high +high=0\.9820 low=0\.0180", efda("predict", "-", stdin=text).out)
    assert efda.json("show") == before


def test_every_format_gives_the_same_model(efda, folder):
    numbers, labels = blobs(50)
    text = csv(numbers, labels)
    rows = [{"label": k, "x0": a, "x1": b} for (a, b), k in zip(numbers, labels, strict=True)]
    files = {
        "csv": text.encode(),
        "tsv": text.replace(",", "\t").encode(),
        "jsonl": "".join(json.dumps(row) + "\n" for row in rows).encode(),
        "gzip": gzip.compress(text.encode()),
    }
    for name, content in files.items():
        (folder / name).write_bytes(content)
        efda("create", name, "--kind", "lda")
        assert "acknowledged 50 rows" in efda("learn", folder / name, "--model", name).out

        means = table(efda.json("show", "--model", name)["means"])
        assert_allclose(means, [numbers[::2].mean(axis=0), numbers[1::2].mean(axis=0)])


def test_column_options(efda):
    options = ["--label-column", "y", "--id-column", "key", "--weight-column", "w"]
    text = "key,x,w,note,y\nk1,1,3,hello,0\nk2,2,0.5,hello,1\nk3,9,0,hello,1\n"
    efda("learn", "-", *options, "--ignore-column", "note", stdin=text)

    shown = efda.json("show")
    assert [(k["name"], k["weight"]) for k in shown["classes"]] == [("0", 3), ("1", 0.5)]
    assert [feature["name"] for feature in shown["features"]] == ["x"]


def test_create_list_reset_and_delete(efda):
    assert efda.json("list") == {"models": []}
    efda("create", "wear", "--kind", "efda", "--feature", "x=weibull(shape=3)")
    assert "exists already" in efda("create", "wear", status=1).err
    efda("learn", "-", "--model", "wear", stdin="x,label\n1,a\n2,b\n")

    (listed,) = efda.json("list")["models"]
    assert (listed["name"], listed["kind"], listed["learned"]) == ("wear", "efda", 2)
    assert "wear" in efda("list").out

    efda("reset", "wear")
    shown = efda.json("show", "--model", "wear")
    assert (shown["learned"], shown["classes"]) == (0, [])
    assert shown["features"][0]["type"] == "weibull(shape=3)"

    assert efda.json("delete", "wear") == {"deleted": ["wear"]}
    assert efda.json("list") == {"models": []}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["create", "m", "--kind", "forest"], 'no kind "forest"'),
        (["create", "m", "--kind", "efda", "--feature", "x=cauchy"], 'no family "cauchy"'),
        (["create", "m", "--set", "estimat=mle"], "estimat"),
        (["create", "a/b"], "a model's name"),
        (["learn", "/nonexistent.csv"], "/nonexistent.csv"),
        (["learn", "-"], "has no labels"),
        (["evaluate", "-"], "has no labels"),
        *(
            ([name, "-", "--model", "m"], 'no model "m"')
            for name in ("learn", "publish", "predict")
        ),
        *(([name, "--model", "m"], 'no model "m"') for name in ("show", "reset", "delete")),
    ],
)
def test_mistakes_are_named_and_change_nothing(efda, arguments, message):
    result = efda(*arguments, stdin="x\n1\n", status=1)
    assert message in result.err
    assert result.out == ""
    assert efda.json("list") == {"models": []}


@pytest.mark.parametrize("command", ["learn", "publish", "predict", "evaluate"])
def test_refused_rows_are_reported_and_the_others_go_on(efda, command):
    result = efda(command, "-", "--json", stdin=FAULTY, status=1)
    assert re.search(r"line 3, x: .*oops", result.err)
    assert re.search(r"line 5, x: .*1e\+200", result.err)
    assert re.search(r"line 6: .*cells", result.err)

    if command == "predict":
        assert [row["id"] for row in result.json_lines] == ["e1", "e3", "e6"]
    else:
        done = {"learn": "acknowledged", "publish": "published", "evaluate": "events"}[command]
        assert (result.json[done], result.json["refused"]) == (3, 3)


@pytest.mark.parametrize("command", ["learn", "publish"])
def test_refusals_deep_in_a_long_file_keep_their_lines(efda, command):
    efda("create", "default", "--kind", "efda", "--feature", "x=poisson")
    counts = np.random.default_rng(0).poisson(3, 100_000)
    bad_rows = [0, 1023, 1024, 65_536, 99_999]
    counts[bad_rows] = -1

    result = efda(command, "-", stdin=csv(labels=np.arange(100_000) % 2, x=counts), status=1)
    lines = re.findall(r"line (\d+), x: poisson needs a count", result.err)
    assert [int(line) - 2 for line in lines] == bad_rows
    assert efda.json("show")["learned"] == 100_000 - len(bad_rows)


@pytest.mark.parametrize("command", ["learn", "publish"])
def test_rows_of_a_live_pipe_arrive_before_it_ends(efda, command):
    with efda.subscribe("--json") as subscriber, efda.start(command, "-") as sender:
        sender.write("id,x,label\n")
        for row in range(3):
            sender.write(f"e{row},{row},a\n")
            assert subscriber.read_json()["id"] == f"e{row}"
        assert "3 rows" in sender.finish().out

        subscriber.send_signal(signal.SIGINT)
        assert subscriber.finish().out == ""


def test_predict_answers_each_row_of_a_live_pipe(efda):
    train(efda)
    with efda.start("predict", "-", "--json") as process:
        for value, expected in [(0, "low"), (4, "high")]:
            process.write(f'{{"x": {value}}}\n')
            assert process.read_json()["predicted"] == expected
        process.finish()


def test_a_subscriber_gets_only_its_own_model(efda):
    for name in ("a", "ab"):
        efda("create", name)
    with efda.subscribe("--model", "a", "--count", 1, "--json") as subscriber:
        for name in ("ab", "a"):
            efda("publish", "-", "--model", name, stdin=f"id,x\n{name},1\n")
        assert subscriber.finish().json["id"] == "a"


def test_status(daemon):
    train(daemon.efda, "wear")
    status = daemon.status()
    assert status["healthy"] is True
    assert [model["name"] for model in status["models"]] == ["wear"]

    text = daemon.efda("status").out
    assert all(status[name] in text for name in ("version", "feed", "posteriors", "control"))
    assert re.search(r"learned +4", text)


def test_terminal_escapes_in_names_stay_text(daemon):
    efda = daemon.efda
    escape = "\x1b[2J\x9b\u202e"
    text = f"id,x{escape},c,label\n" + "".join(
        f"e{value}{escape},{value},v{escape},{label}{escape}\n"
        for value, label in [(1, "a"), (2, "b"), (3, "a"), (4, "b"), ("1e200", "a"), (escape, "a")]
    )

    with efda.subscribe("--count", 4) as subscriber:
        results = [efda("publish", "-", stdin=text, status=1), subscriber.finish()]
    for form in ([], ["--json"]):
        results += [efda(name, *form) for name in ("show", "refusals")]
        results += [efda(name, "-", *form, stdin=text, status=1) for name in ("predict", "learn")]
    results.append(efda("create", escape, status=1))

    for printed in [*(result.out + result.err for result in results), daemon.log]:
        assert "\\u001b[2J" in printed
        assert not set(printed) & set("\x1b\x9b\u202e")
    assert efda.json("show")["classes"][0]["name"] == f"a{escape}"
