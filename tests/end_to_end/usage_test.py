"""Help, suggestions for misspelt names, and completion in the real shells."""

import os
import re
import shlex
import subprocess

import pytest

from support import BIN_DIR
from support.cli import run
from support.terminal import Terminal

ROWS = "amount,outcome,label\n1,x,fraud\n2,y,not fraud\n3,x,$(touch hit)\n"


def offered(line):
    return [entry.split("\t")[0] for entry in run("efda", "complete", line).out.splitlines()[1:]]


def test_every_command_has_help_a_section_of_the_manual_and_examples_that_parse(folder):
    commands = offered("efda ")
    overview, manual = run("efda", "--help").out, run("efda", "--manual").out.replace("\\-", "-")
    assert {"learn", "watch", "completion"} < set(commands) and "complete" not in commands

    for command in commands:
        assert f"\n  {command} " in overview and f"efda {command} " in manual
        text, examples = run("efda", command, "--help").out.split("\nExample: ")
        assert max(map(len, text.splitlines())) <= 80, command

        # A key without the server's stops a command after its line has been accepted.
        for example in examples.splitlines():
            words = shlex.split(example.split(" > ")[0])
            assert words[:2] == ["efda", command]
            assert run(*words, "--key", "absent", cwd=folder, status=None).status in (0, 1), example


def test_help_and_completion_know_the_kinds_that_exist():
    kinds = run("efda", "create", "m", "--kind", "?", status=1).err.split("are: ")[1]
    kinds = kinds.strip().split(", ")
    assert offered("efda create m --kind ") == sorted(kinds)
    assert set(kinds) < set(re.findall(r"\w+", run("efda", "create", "--help").out))


def test_misspelt_names_get_a_suggestion(efda):
    efda("create", "cards", "--kind", "lda")
    efda("learn", "-", "--model", "cards", stdin=ROWS)

    for line, meant in [
        ("lern rows.csv", "learn"),
        ("eval rows.csv", "evaluate"),
        ("learn - --modle cards", "--model"),
        ("learn --label_column=outcome", "--label-column"),
        ("show --model crads", "cards"),
        ("watch --model Cards", "cards"),
        ("create m --kind LDA", "lda"),
        ("create m --kind efda --feature x=wiebull", "weibull"),
        ("create m --kind efda --feature x=weibull(shap=3)", "shape"),
        ("create m --feature x=categorial", "categorical"),
        ("create m --set halflife=5", "half_life"),
        ("create m --kind lda --set estimate=mel", "mle"),
        ("evaluate - --kind lda,qda --set estimat=mle", "estimate"),
        ("drop-class frad --model cards", "fraud"),
        ("predict - --model cards --set priors=fruad:0.1", "fraud"),
        ("set priors=fruad:0.1 --model cards", "fraud"),
        ("learn - --label-column outcom", "outcome"),
        ("completion bsah", "bash"),
    ]:
        assert f'(did you mean "{meant}"?)' in efda(*line.split(), stdin=ROWS, status=None).err, (
            line
        )

    assert (
        '"amount"?' in efda("predict", "-", "--model", "cards", stdin="amuont\n1\n", status=1).err
    )
    assert '"lable"?' in efda("learn", "-", stdin="x,lable\n1,a\n", status=1).err
    assert '"--state-dir"?' in run("efdad", "--statedir", "x", status=None).err


def test_other_mistakes_are_named_without_a_guess():
    for words, message in [
        (["frobnicate\x1b"], 'no command "frobnicate\\u001b"; see efda --help'),
        (["show", "cards"], '"cards" is one argument too many; see efda show --help'),
        (["learn"], "FILE is required; see efda learn --help"),
    ]:
        result = run("efda", *words, status=None)
        assert (result.err, result.out) == (f"efda: {message}\n", "")
        assert result.status >= 100


SAID = 'said() { echo "=$1="; shift; printf "<%s>" "$@"; echo; }'
SHELLS = {
    "bash": (["--norc", "--noprofile"], "source <(efda completion bash)"),
    "zsh": (["-f"], "bindkey -e; autoload compinit; compinit -uD; source <(efda completion zsh)"),
}


@pytest.mark.parametrize("shell", SHELLS)
def test_the_tab_key(shell, daemon, folder):
    daemon.efda("create", "cards")
    daemon.efda("learn", "-", "--model", "cards", stdin=ROWS)
    (folder / "rows.csv").touch()
    options, setup = SHELLS[shell]

    with Terminal(columns=200) as terminal:
        path = f"{BIN_DIR}:{os.environ['PATH']}"
        streams = dict.fromkeys(["stdin", "stdout", "stderr"], terminal.device)
        environment = terminal.environment | {"PATH": path, "HOME": str(folder)}
        with subprocess.Popen(
            [shell, *options, "-i"], **streams, env=environment, cwd=folder, start_new_session=True
        ) as process:
            try:
                terminal.type(f"{setup}\n{SAID}\necho ready$?\n")
                terminal.wait_for("ready0")
                check_completions(terminal, f"--state-dir ~/{daemon.state_dir.name}")
            finally:
                process.kill()
    assert not (folder / "hit").exists()


def check_completions(terminal, daemon):
    for number, (keys, expected) in enumerate(
        [
            ("eval\t", "<evaluate>"),
            ("learn ro\t--label-c\t", "<learn><rows.csv><--label-column>"),
            ("evaluate x --kind=lda,q\t", "<--kind=lda,qda>"),
            ("create m --set half\t5", "<half_life=5>"),
            ("create m --feature hours=wei\t", "<hours=weibull>"),
            (f"show {daemon} --model c\t", "<cards>"),
            (f"drop-class {daemon} --model cards n\t", "<not fraud>"),
            (f"drop-class {daemon} --model cards '$'\t", "<$(touch hit)>"),
            ("show --model c\t", "<--model><c>"),  # No daemon, and no error.
        ]
    ):
        # Ctrl-A goes to the start of the line, to have its words printed.
        terminal.type(f"efda {keys}\x01said {number} \n")
        assert terminal.wait_for(rf"={number}=\r\n(<efda>.*)\r\n")[1].endswith(expected), keys
