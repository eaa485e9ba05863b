"""Reproduces the results of Lakkapragada's Exponential Family Discriminant Analysis."""

import argparse
import sys
from pathlib import Path

from calibration import check_estimated_shape, check_table
from efficiency import check_bound
from log_odds_plot import plot
from trials import BUILD


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/reproduce", description=__doc__)
    parser.add_argument(
        "--plot", type=Path, default=BUILD / "weibull_log_odds.png", help="where to write the plot"
    )
    arguments = parser.parse_args()

    checks = {
        "the calibration table": check_table(),
        "the estimated shape": check_estimated_shape(),
        "the Cramér-Rao bound": check_bound(),
    }
    plot(arguments.plot)

    if failed := [name for name, passed in checks.items() if not passed]:
        sys.exit(f"Not reproduced: {', '.join(failed)}")


if __name__ == "__main__":
    main()
