from django.db import migrations

from backoffice.roles import grant


class Migration(migrations.Migration):
    dependencies = [("backoffice", "0002_groups"), ("privacy", "0001_initial")]
    operations = [grant("privacy", ops=["erase"])]
