"""Agreement between reviewers."""

from collections.abc import Iterable, Sequence


def krippendorff_alpha(turns: Iterable[Sequence[bool]]) -> float | None:
    """Alpha for yes-or-no labels (Krippendorff 2011): 1 is perfect and 0 is chance.

    None when the turns with several labels hold only one kind, since chance then agrees too.
    """
    yes = no = 0
    disagreement = 0.0
    for labels in turns:
        if len(labels) > 1:
            said_yes = sum(labels)
            yes, no = yes + said_yes, no + len(labels) - said_yes
            disagreement += said_yes * (len(labels) - said_yes) / (len(labels) - 1)
    return 1 - (yes + no - 1) * disagreement / (yes * no) if yes and no else None
