from django.db import models


class Failure(models.Model):
    """One failed login or bad key. It is a row so that every web process sees it."""

    who = models.CharField(max_length=64)
    expires_at = models.DateTimeField(db_index=True)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.who
