"""Raw logs, with texts, codes, times and nested JSON, need no options."""

import json
import random

import pytest

from support.cli import Cli


def table(header, row, rows=300):
    return "".join(f"{line}\n" for line in [header, *map(row, range(rows))])


def evaluate(data, *options):
    result = Cli()("evaluate", "-", "--json", *options, stdin=data)
    assert result.err == ""
    return json.loads(result.out)


def types(efda, *options):
    return {feature["name"]: feature["type"] for feature in efda.json("show", *options)["features"]}


def classes(efda):
    return {entry["name"]: entry["weight"] for entry in efda.json("show")["classes"]}


def message(i):
    words = [f"w{number}" for number in random.Random(i).sample(range(500), 5)]
    return " ".join([*words, ["refund", "delivery"][i % 3 % 2]])


def event(i):
    return {
        "said": message(i),
        "at": 1_700_000_000_000 + 60_000 * i,
        "card": {"zip": 10_000 + i % 9, "amount": i % 7 + 0.5},
        "tags": ["new", f"t{i % 5}"][: i % 4],
        "label": "ab"[i % 3 % 2],
    }


EVENTS = [event(i) for i in range(300)]
LINES = "".join(json.dumps(row) + "\n" for row in EVENTS)


def test_types_are_inferred_and_kept(efda):
    assert efda("learn", "-", stdin=LINES).err == ""
    learned = types(efda)
    assert learned.pop("card.amount") not in ("categorical", "text", "time", "sparse")
    assert learned == {"said": "text", "at": "time", "card.zip": "categorical", "tags": "sparse"}

    assert efda.json("predict", "-", stdin='{"said": "delivery"}')["predicted"] == "b"


def test_an_array_gives_the_result_of_its_lines():
    expected = evaluate(LINES)
    assert expected["accuracy"] > 0.9
    for indent in (None, 2):
        assert evaluate(json.dumps(EVENTS, indent=indent)) == expected


def test_every_way_of_evaluating_takes_the_new_types(folder):
    (folder / "rows.json").write_text(LINES)
    assert evaluate(json.dumps(EVENTS), "--label-delay", 10)["accuracy"] > 0.85
    assert evaluate(LINES, "--test", folder / "rows.json")["accuracy"] > 0.99

    evaluate(LINES, "--predictions", folder / "out")
    assert len((folder / "out").read_text().splitlines()) == len(EVENTS)

    compared = evaluate(LINES, "--kind=auto,efda", "--feature=said=text", "--feature=tags=sparse")
    assert all(result["accuracy"] > 0.8 for result in compared["results"])


def test_types_can_be_declared_and_completed(efda):
    declared = {"a": "text", "b": "time", "c": "sparse"}
    efda("create", "default", *[f"--feature={name}={kind}" for name, kind in declared.items()])
    efda("learn", "-", stdin="a,b,c,label\n1,2,3,x\n")
    assert types(efda) == declared

    offered = efda("complete", "efda create m --feature a=").out.split()
    assert set(declared.values()) <= set(offered)


def test_explanations_name_words_as_mere_text(efda):
    odd = 'a"\x1b[2J'
    rows = [
        {"said": message(i), "tags": [odd if i % 3 % 2 else "x"], "label": i % 3 % 2}
        for i in range(300)
    ]
    efda("learn", "-", stdin=json.dumps(rows))

    first, second = efda(
        "predict", "-", "--explain", "--json", stdin=json.dumps(rows[:2])
    ).json_lines
    named = [
        {(term["feature"], term["text"]) for term in row["explanation"]["terms"]}
        for row in (first, second)
    ]
    assert ("said", "refund") in named[0] - named[1]
    assert {("said", "delivery"), ("tags", odd)} <= named[1]

    shown = efda("predict", "-", "--explain", stdin=json.dumps(rows[1])).out
    assert 'said "delivery" +' in shown and "\x1b" not in shown


def test_a_text_of_a_megabyte_is_learned():
    long = " ".join(message(i) for i in range(40_000))
    assert len(long) > 1e6
    assert evaluate(f'said,label\n"{long}",a\n{long},b\n')["learned"] == 2


def test_long_codes_stay_apart():
    assert evaluate(table("x,label", lambda i: f"{10**18 + i % 2},{i % 2}"))["accuracy"] > 0.95


def test_categories_are_learned_after_very_many_others(efda):
    rows = table("u,label", lambda i: f"u{i // 2},{i // 2 % 2}", 34_000) + "bad,1\ngood,0\n" * 200
    assert efda("learn", "-", stdin=rows).err == ""
    bad, good = efda("predict", "-", "--json", stdin="u\nbad\ngood\n").json_lines
    assert bad["posterior"]["1"] > 0.9 and good["posterior"]["0"] > 0.9


def test_spellings_of_a_label_are_one_class(folder):
    def spelt(*pairs):
        return table(
            "x,label", lambda i: f"{i % 2 + i % 7 / 5},{pairs[i // 2 % len(pairs)][i % 2]}"
        )

    plain, mixed = spelt("01"), spelt(("FALSE", "TRUE"), ("False", "True"), "01", ("0.0", "1.0"))
    (folder / "mixed.csv").write_text(mixed)
    (folder / "plain.csv").write_text(plain)
    for options in ([], ["--label-delay", 5]):
        assert evaluate(mixed, *options) == evaluate(plain, *options)
    assert evaluate(plain, "--test", folder / "mixed.csv") == evaluate(
        plain, "--test", folder / "plain.csv"
    )


def test_no_class_is_a_phantom(efda):
    assert efda("learn", "-", stdin="c,label\na,ok\nb,\\N\nc,label\nb,bad\n").err == ""
    said = efda("learn", "-", stdin="c,label\na,NA\nb,ok\na,NA\n").err
    assert '"NA" means no label, which leaves 2 rows unlabelled' in said
    assert classes(efda) == {"ok": 2, "bad": 1}


@pytest.mark.parametrize(
    "time",
    [
        lambda day: f"202401{day:02}",
        lambda day: (1_704_067_200 + 86_400 * day) * 1000,
        lambda day: f"{day}/1/2024",
        lambda day: f"{day} Jan 2024",
    ],
    ids=["digits", "milliseconds", "day first", "month's name"],
)
def test_a_day_is_a_day_however_it_is_written(efda, time):
    efda("create", "default", "--kind=lda", "--set=half_life=1d")
    rows = table("t,x,label", lambda i: f"{time(i + 1)},{i % 3},{i % 2}", 30)
    efda("learn", "-", "--time-column=t", stdin=rows)
    assert sum(classes(efda).values()) == pytest.approx(2)


def test_one_time_in_milliseconds_among_seconds_is_refused():
    rows = "t,x,label\n1700000000,1,a\n1700000001000,2,b\n1700000002,3,b\n"
    (line,) = Cli()("evaluate", "-", "--time-column=t", stdin=rows, status=1).err.splitlines()
    assert "line 3" in line


def test_ambiguous_dates_take_an_option(efda):
    rows = "d,label\n01/03/2024,a\n02/03/2024,b\n"
    assert "give --date-order" in efda("evaluate", "-", stdin=rows).err
    assert efda("learn", "-", "--date-order=dmy", stdin=rows).err == ""
    assert types(efda) == {"d": "time"}
    assert "line 2, d" in efda("predict", "-", stdin=rows, status=1).err


def test_ids_that_name_customers_are_noted(efda):
    rows = table("ID,plan,label", lambda i: f"{i % 10},p{i % 2},{i % 3 % 2}", 100)
    for options in ([], ["--label-delay", 5]):
        assert (
            "90 of 100 rows repeat an earlier id" in efda("evaluate", "-", *options, stdin=rows).err
        )
    assert "--id-column none" in efda("publish", "-", stdin=rows).err
    assert evaluate(rows, "--id-column=none")["events"] == 100


def test_publish_notes_a_forgotten_or_renamed_column(efda):
    assert 'did you mean "Class"' in efda("publish", "-", stdin="x,Class\n1,a\n").err
    assert '--label-column "Class"' in efda("publish", "-", stdin="id,x,Class\ne1,1,a\n").err

    assert efda("publish", "-", stdin="x,label\n1,a\n2,b\n").err == ""
    assert efda("publish", "-", stdin="x\n1\n").err == ""
    for command, name in (("publish", "y"), ("learn", "z")):
        said = efda(command, "-", stdin=f"{name},label\n1,a\n").err
        assert 'lacks the model\'s "x"' in said and f'has "{name}"' in said
