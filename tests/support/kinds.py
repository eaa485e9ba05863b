"""The kinds of model, as the program lists them, so that a new one is tested like the others."""

from support.cli import run

_REFUSAL = run("efda", "create", "m", "--kind", "?", status=1).err
KINDS = _REFUSAL.split("the choices are: ")[1].strip().split(", ")
