"""The audit log."""

from backoffice.models import AuditEntry

COMMAND_LINE = "command line"
SCHEDULE = "schedule"


def record(actor: object, action: str, subject: object, detail: str = "") -> None:
    """`actor` is a user, an API key or one of the names above; `action` is like "read call"."""
    AuditEntry.objects.create(
        actor=str(actor), action=action, subject=str(subject)[:250], detail=detail
    )
