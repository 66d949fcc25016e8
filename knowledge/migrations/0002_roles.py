from django.db import migrations

from backoffice.roles import grant

ACTIONS = ("view", "add", "change", "delete")
ALL = ["view_finding", "change_finding", *(f"{action}_expectedquestion" for action in ACTIONS)]


class Migration(migrations.Migration):
    dependencies = [("backoffice", "0002_groups"), ("knowledge", "0001_initial")]
    operations = [grant("knowledge", leads=ALL, ops=ALL)]
