from django.db import migrations

from backoffice.roles import grant


class Migration(migrations.Migration):
    dependencies = [("backoffice", "0002_groups"), ("judging", "0001_initial")]
    operations = [grant("judging", ops=["view_llmusage"])]
