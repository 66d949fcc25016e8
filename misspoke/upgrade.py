"""What an upgrade needs beyond its migrations: today's rules, applied to what is stored.

A migration only marks it as due, since the rules change and a migration must not. It can be
killed and run again.
"""

from backoffice.jobs.kinds import Progress
from detection_logs.models import Installation
from detection_logs.recount import follow_live_rule
from qa.final_labels.update import lock_and_update
from qa.models import FinalLabel


def finish_upgrade(progress: Progress) -> None:
    if Installation.get().upgrade_due:
        follow_live_rule(progress)
        lock_and_update(list(FinalLabel.objects.values_list("pk", flat=True)), progress)
        Installation.objects.update(upgrade_due=False)
