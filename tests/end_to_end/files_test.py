"""Files as people save them, through every command that reads one."""

import gzip
import json
import re

from support.cli import Cli

ROWS = [
    ["id", "when", "amount", "city", "label"],
    ["e1", "2024-03-01T10:00:00Z", "1.5", "Oslo", "ok"],
    ["e2", "2024-03-02T10:00:00Z", "7.25", "Bern", "fraud"],
    ["e3", "2024-03-03T10:00:00Z", "", "Oslo", "ok"],
    ["e4", "2024-03-04T10:00:00Z", "6.5", "Oslo", "fraud"],
    ["e5", "2024-03-05T10:00:00Z", "2.75", "Bern", "ok"],
]
CLEAN = "".join(",".join(row) + "\n" for row in ROWS)
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")

SAVED = {
    "spreadsheet": "\ufeffSales, March;;;;\r\n\r\n" + SEMICOLONS.replace("\n", "\r\n;;;;\r\n"),
    "tabs, NA and slashes": CLEAN.replace(",,", ",NA,").replace(",", "\t").replace("-", "/"),
    "quotes and ?": re.sub(r"[^,\n]+", r'"\g<0>"', CLEAN).replace(",,", ",?,"),
    "header": CLEAN.replace("id,when,amount,city,label", " ID, When ,Amount,CITY, Label"),
    "json": "".join(
        json.dumps(dict(zip(ROWS[0], row, strict=True)) | {"amount": json.loads(row[2] or "null")})
        + "\n"
        for row in ROWS[1:]
    ),
}
FILES = {name: text.encode() for name, text in SAVED.items()}
FILES["gzip"] = gzip.compress(CLEAN.encode())

SPEC = ["--kind=lda", "--feature=amount=normal", "--feature=city=categorical", "--set=half_life=2d"]
TIMED = ["--time-column", "when"]


def results(efda, data, name):
    """What each command makes of a file."""
    said = {"evaluate": efda("evaluate", "-", *SPEC, *TIMED, stdin=data).out}
    for command in ("learn", "publish", "label"):
        model = ["--model", f"{command}{name}"]
        efda("create", *model, *SPEC)
        if command == "label":
            efda("learn", "-", *model, *TIMED, "--ignore-column", "label", stdin=CLEAN)
        efda(command, "-", *model, *([] if command == "label" else TIMED), stdin=data)
        said[command] = efda("predict", "-", *model, *TIMED, stdin=CLEAN).out

    for command in ("predict", "project"):
        said[command] = efda(command, "-", "--model", "learn0", *TIMED, stdin=data).out
    return said


def test_each_gives_the_clean_files_result(efda):
    expected = results(efda, CLEAN, 0)
    assert all("fraud=" in expected[command] for command in ("learn", "publish", "label"))
    for number, (name, data) in enumerate(FILES.items(), 1):
        assert results(efda, data, number) == expected, name


def test_texts_that_only_look_the_same_are_noted(efda):
    for first, second in [("ok", "OK"), ("ok", "ok."), ("1.5", "1.50"), ("\u00e9", "e\u0301")]:
        err = efda("evaluate", "-", stdin=f"x,label\n1,{first}\n2,{second}\n3,{second}\n").err
        assert err.count(f'"{first}" and "{second}" look alike, but count as two classes') == 1

    err = efda("learn", "-", stdin="city,label\nNew York,ok\nNew\u00a0York,fraud\n").err
    assert 'two categories of "city"' in err
    assert '"fraud" and "Fraud"' in efda("label", "-", stdin="id,label\ne1,Fraud\n").err
    assert efda("learn", "-", stdin="city,label\nNewark,ok\nNew York,oak\n").err == ""

    regression = ["--kind", "glm", "--set", "response=gaussian"]
    assert efda("evaluate", "-", *regression, stdin="x,label\n1,1\n2,1.0\n").err == ""


def test_a_test_files_texts_are_compared_with_those_learned(folder):
    (folder / "train.csv").write_text("city,label\nOslo,ok\nBern,fraud\n")
    err = Cli()("evaluate", folder / "train.csv", "--test", "-", stdin="city,label\noslo,OK\n").err
    assert '"Oslo" and "oslo"' in err and '"ok" and "OK"' in err


def test_what_spreadsheets_do_to_cells_is_named():
    efda = Cli()
    err = efda("evaluate", "-", stdin="x,label\n#DIV/0!,a\n2.5-,b\n3,a\n", status=1).err
    assert 'line 2, x: "#DIV/0!" is not a number' in err

    err = efda("evaluate", "-", "--time-column", "t", stdin="t,x,label\n45352.5,1,a\n").err
    assert "45352.5 are read as seconds" in err
    assert "has no rows" in efda("evaluate", "-", stdin="x,label\n", status=1).err
