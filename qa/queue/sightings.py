"""Remembers who has read which labels, so that nobody is served a turn that they know."""

from collections.abc import Collection

from detection_logs.models import Label
from qa.models import Sighting


def note_sightings(reader: str, turn_ids: Collection[int]) -> None:
    """Call this from every page that shows these turns' labels."""
    labels = Label.objects.filter(turn__in=turn_ids, withdrawn=False)
    authors = set(labels.values_list("turn", "reviewer"))
    of_colleague = {turn for turn, reviewer in authors if reviewer != reader}
    Sighting.objects.bulk_create(
        [
            Sighting(turn_id=turn, reviewer=reader, of_colleague=turn in of_colleague)
            for turn in sorted({turn for turn, _ in authors})
        ],
        update_conflicts=True,
        unique_fields=["turn", "reviewer"],
        update_fields=["at", "of_colleague"],
    )
