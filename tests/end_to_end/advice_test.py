"""A newcomer's slips get a message that names the cause and the way out."""

import bz2
import lzma

import pytest

from support.cli import Cli
from support.terminal import Terminal


def table(header, row, rows=300):
    return "".join(f"{line}\n" for line in [header, *map(row, range(rows))])


ROWS = table("id,amount,country,label", lambda i: f"e{i},{i % 7},{'ab'[i % 3 % 2]},{i % 2}")
UNLABELLED = table("id,amount,country", lambda i: f"n{i},{i % 7},a", 4)
CLASS = table("id,amount,Class", lambda i: f"e{i},{i},{i % 2}", 4)


@pytest.mark.parametrize("undo", [["retract", "e0", "e1", "e2", "e3"], ["reset", "default"]])
def test_a_forgotten_label_column_can_be_undone_as_advised(efda, undo):
    first = efda("learn", "-", stdin=CLASS)
    again = efda("learn", "-", "--label-column", "Class", stdin=CLASS, status=1)
    for said in (first.err, again.err):
        for advice in ("--label-column", '"Class"', "efda retract ID...", "efda reset default"):
            assert advice in said

    efda(*undo)
    assert efda("learn", "-", "--label-column", "Class", stdin=CLASS).err == ""
    assert [feature["name"] for feature in efda.json("show")["features"]] == ["amount"]


def test_only_columns_that_the_model_lacks_are_suspected_of_being_labels(efda):
    assert 'one of "amount", "country"' in efda("learn", "-", stdin=UNLABELLED).err
    assert efda("learn", "-", stdin=ROWS).err == ""
    assert "--label-column" not in efda("learn", "-", stdin=UNLABELLED).err


def test_evaluate_needs_labels_unless_it_writes_a_test_files_posteriors(folder):
    efda = Cli()
    result = efda("evaluate", "-", stdin=CLASS, status=1)
    assert '--label-column names (did you mean "Class"?)' in result.err and result.out == ""

    (folder / "rows.csv").write_text(ROWS)
    tested = ["evaluate", folder / "rows.csv", "--test", "-"]
    assert "give --predictions" in efda(*tested, stdin=UNLABELLED, status=1).err
    assert "not measured" in efda(*tested, "--predictions", folder / "out", stdin=UNLABELLED).err
    assert len((folder / "out").read_text().splitlines()) == 4


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("x,species\n1,a\n", 'Its features are "x", "species"'),
        ("x,lable\n1,a\n", 'did you mean "lable"'),
        ("x y label\n1 2 3\n", "has spaces between its columns"),
        ("colour kind\nred a\nblue b\n", '"colour kind"; spaces do not separate columns'),
        (bz2.compress(ROWS.encode()), "compressed with bzip2"),
        (lzma.compress(ROWS.encode()), "compressed with xz"),
    ],
    ids=["other name", "misspelt", "spaced numbers", "spaced texts", "bzip2", "xz"],
)
def test_why_a_file_gives_no_labels(data, message):
    assert message in Cli()("evaluate", "-", stdin=data, status=1).err


def test_a_misspelt_declaration_is_noted(efda):
    note = 'no values for the declared feature "contry" (did you mean "country"?)'
    assert note in efda("evaluate", "-", "--feature", "contry=categorical", stdin=ROWS).err
    assert efda("evaluate", "-", "--feature", "country=categorical", stdin=ROWS).err == ""

    efda("create", "default", "--feature", "contry=categorical")
    assert note in efda("learn", "-", stdin=ROWS).err
    assert efda("learn", "-", stdin=ROWS).err == ""


def test_columns_that_cannot_be_learned_as_they_are_read_are_noted():
    def said(row, *spec):
        return Cli()("evaluate", "-", *spec or ["--kind=lda"], stdin=table("x,label", row)).err

    assert "--kind glm" in said(lambda i: f"{i},{1000 + i}")
    assert "--kind glm" in said(lambda i: f"{i},{i % 60}.5")
    assert said(lambda i: f"{i % 7},{i % 100}") == ""
    assert said(lambda i: f"{i % 7},{i}.5", "--kind=glm", "--set=response=gaussian") == ""

    assert said(lambda i: f"name{i},{i % 2}") == ""
    assert said(lambda i: f"name{i % 200},{i % 2}") == ""
    assert said(lambda i: f"name{i},{i % 2}", "--feature=x=categorical") == ""


def test_only_a_terminal_is_spared_repeated_refusals():
    data = table("x,y,label", lambda i: f'"{i + 1},140",1,a') + "1,oops,a\n"
    assert len(Cli()("evaluate", "-", stdin=data, status=1).err.splitlines()) == 301

    with Terminal() as terminal:
        shown = {"stderr": terminal.device, "env": terminal.environment}
        with Cli().start("evaluate", "-", **shown) as process:
            process.communicate(data.encode())
        *first, notice, other, count, _ = terminal.lines()

    assert len(first) == 10 and "only counted" in notice
    assert "line 302, y" in other and count.endswith("and 290 more refused rows")


def test_subscribing_to_a_model_that_does_not_exist_says_so(efda):
    efda("create", "cards")
    for flags in ([], ["--alarms"]):
        (line,) = efda("subscribe", "--model", "crads", "--count", 0, *flags).err.splitlines()
        assert line.endswith('crads, which does not exist yet (did you mean "cards"?)')
    for model in ("cards", "default"):
        assert efda("subscribe", "--model", model, "--count", 0).err.endswith(f"of {model}\n")


def test_predict_says_why_it_predicts_nothing(efda):
    assert "default has learned nothing yet" in efda("predict", "-", stdin="x\n1\n").err
    efda("learn", "-", stdin="x,label\n1,a\n")
    assert "only one class" in efda("predict", "-", stdin="x\n1\n").err
    efda("learn", "-", stdin="x,label\n2,b\n")
    assert efda("predict", "-", stdin="x\n1\n").err == ""


def test_a_delay_as_long_as_the_file_is_noted():
    efda = Cli()
    assert "300 of 300 rows" in efda("evaluate", "-", "--label-delay", 1000, stdin=ROWS).err
    assert efda("evaluate", "-", "--label-delay", 20, stdin=ROWS).err == ""


def test_one_is_singular(efda):
    assert efda("learn", "-", stdin="id,x,label\ne1,1,a\n").out == "acknowledged 1 row\n"
    assert "1 event learned" in efda("show").out
    assert efda("retract", "e1").out == "retracted 1 event\n"


def test_an_inexact_drop_names_its_own_cause(efda):
    efda("learn", "-", stdin=ROWS)
    assert "order of its events" in efda("drop-class", "1").err

    efda("create", "plain", "--kind", "lda")
    efda("learn", "-", "--model", "plain", stdin="x,label\n1,a\n2,b\n3,b\n")
    assert "had no id" in efda("drop-class", "b", "--model", "plain").err
