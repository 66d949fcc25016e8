from detection_logs.models import Call


class ErasableCall(Call):
    """Carries the permission to erase."""

    class Meta:
        proxy = True
        default_permissions = ()
        permissions = [("erase", "Can erase calls")]
