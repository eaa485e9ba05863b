"""A fixture proves something only while it is what its release wrote."""

import hashlib

from fixtures import FIXTURES, VERSIONS


def test_no_file_is_changed_missing_or_unlisted():
    lines = (FIXTURES / "SHA256SUMS").read_text().splitlines()
    pinned = sorted((name, checksum) for checksum, name in map(str.split, lines))

    files = [path for version in VERSIONS for path in version.rglob("*") if path.is_file()]
    found = sorted(
        (str(file.relative_to(FIXTURES)), hashlib.sha256(file.read_bytes()).hexdigest())
        for file in files
    )
    assert found == pinned
