"""Payments whose labels come sooner for fraud, against the same with all labels at once."""

from payments import log_loss, payments, replay
from report import Target
from servers import efdad

from sections.plan import Findings, Plan

DAYS = 120
JUDGED_FROM = 60
REPORTING: dict[str, dict[str, str]] = {
    "chargebacks": {"default_label": "ok", "label_deadline": "30d"},
    "both": {},
}


def chargebacks(plan: Plan) -> Findings:
    """Calibration when chargebacks take 1 to 30 days, and "ok" comes on day 30 or never."""
    worst_rate = worst_loss = 0.0
    with efdad() as daemon:
        for kind in plan.axes.get("kind", ["auto"]):
            for seed, rate in enumerate((0.002, 0.005, 0.01), start=100):
                stream = payments(DAYS, 3000, rate, seed)
                is_fraud = stream.is_fraud[JUDGED_FROM:]
                losses = {}
                for reporting, settings in {"at once": {}, **REPORTING}.items():
                    model = daemon.client.create("m", kind, None, exist_ok=False, **settings)
                    served = replay(model, stream, reporting)[JUDGED_FROM:]
                    losses[reporting] = log_loss(served, is_fraud)
                    shown = model.quality()["recent"]["log_loss"]
                    daemon.client.delete("m")

                    ratio = float(served.mean() / is_fraud.mean())
                    excess = losses[reporting] / losses["at once"]
                    worst_rate, worst_loss = (
                        max(worst_rate, abs(ratio - 1)),
                        max(worst_loss, excess),
                    )
                    yield {
                        "kind": kind,
                        "fraud": rate,
                        "labels": reporting,
                        "mean served / true rate": ratio,
                        "log loss / at once": excess,
                        "quality's / true log loss": shown / losses[reporting],
                    }
    yield Target("error of the mean served probability, late labels", worst_rate, "<=", 0.15)
    yield Target("log loss with late labels, x labels at once", worst_loss, "<=", 1.03)
