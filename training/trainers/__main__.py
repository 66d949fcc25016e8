"""One process of a training, which may be one of several: `-m training.trainers DATA WORKPLACE`."""

import sys
from pathlib import Path

from transformers import set_seed

from training.trainers import common, cross_encoder
from training.trainers.plan import Method, Plan, Workplace


def train(data: Path, place: Workplace, report: common.Report) -> None:
    plan = Plan.model_validate_json(place.plan.read_bytes())
    common.quieten()
    set_seed(plan.seed)
    if plan.method == Method.CROSS_ENCODER:
        cross_encoder.train(plan, data, place, report)
    else:
        from training.trainers import causal  # TRL takes long to import.

        causal.train(plan, data, place, report)


if __name__ == "__main__":
    train(Path(sys.argv[1]), Workplace(Path(sys.argv[2])), lambda done, total: None)
