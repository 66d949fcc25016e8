from django.db import migrations

from backoffice.roles import grant

READING = ["view_dashboards", "view_alert", "view_notice"]


class Migration(migrations.Migration):
    dependencies = [("backoffice", "0002_groups"), ("dashboards", "0001_initial")]
    operations = [grant("dashboards", leads=READING, ops=READING)]
