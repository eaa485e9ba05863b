"""What the Python suites share. ctest names the build's folders in EFDA_BIN_DIR and EFDA_PROTO_DIR.

Without them, the release build in build/ is tested.
"""

import os
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BIN_DIR = Path(os.environ.get("EFDA_BIN_DIR", ROOT / "build/bin")).resolve()
PROTO_DIR = Path(os.environ.get("EFDA_PROTO_DIR", ROOT / "build/python")).resolve()

sys.path.insert(0, str(PROTO_DIR))
