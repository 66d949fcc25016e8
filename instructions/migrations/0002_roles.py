from django.db import migrations

from backoffice.roles import grant

ALL = ["view_pattern", "change_pattern"]


class Migration(migrations.Migration):
    dependencies = [("backoffice", "0002_groups"), ("instructions", "0001_initial")]
    operations = [grant("instructions", leads=ALL, ops=ALL)]
