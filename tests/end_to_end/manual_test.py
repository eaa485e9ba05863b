"""The manual's links lead somewhere, and it names every command, option, setting and family."""

import re

import pytest

from support import ROOT
from support.cli import run

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BESIDE_THE_CODE = [
    ROOT / "ARCHITECTURE.md",
    ROOT / "CHANGELOG.md",
    *(
        page
        for folder in ("clients", "daemon", "lib", "proto", "tests")
        for page in sorted((ROOT / folder).rglob("README.md"))
    ),
]
MANUAL = "\n".join(page.read_text() for page in PAGES)


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.S | re.M)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def offered(line):
    entries = run("efda", "complete", line).out.splitlines()[1:]
    assert entries, line
    return {entry.split("\t")[0] for entry in entries}


def unmentioned(names):
    return {name for name in names if not re.search(rf"[`[ ]{name}(?![\w-])", MANUAL)}


@pytest.mark.parametrize("page", PAGES + BESIDE_THE_CODE, ids=lambda p: str(p.relative_to(ROOT)))
def test_links(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    readme, *others = PAGES
    assert not [page for page in others if f"({page.relative_to(ROOT)})" not in readme.read_text()]


def test_the_source_names_only_pages_that_exist():
    named = {
        name
        for folder in ("clients", "cmake", "daemon", "lib", "packaging", "proto", "scripts")
        for file in (ROOT / folder).rglob("*")
        if file.is_file() and file.suffix in ("", ".cc", ".cmake", ".h", ".proto", ".py")
        for name in re.findall(r"\w+/[\w/]+\.md\b", file.read_text(errors="replace"))
    }
    assert "docs/http.md" in named
    assert not [name for name in named if not (ROOT / name).exists()]


def test_every_command_and_option_is_mentioned():
    commands = offered("efda ")
    helps = [run("efdad", "--help"), *(run("efda", command, "--help") for command in commands)]
    options = {option for text in helps for option in re.findall(r"--[a-z-]+", text.out)}
    assert not unmentioned(commands | options)


def test_every_setting_and_family_is_mentioned():
    names = offered("efda create m --kind efda --feature x=")
    for kind in offered("efda create m --kind "):
        names |= offered(f"efda create m --kind {kind} --set ")
    assert not unmentioned(name.removeprefix("x=").removesuffix("=") for name in names)
