from django.db import migrations

from backoffice.roles import grant

READ = ["view_document", "view_version"]
WRITE = [*READ, "add_document", "change_document"]


class Migration(migrations.Migration):
    dependencies = [("backoffice", "0002_groups"), ("documents", "0001_initial")]
    operations = [grant("documents", reviewers=READ, leads=WRITE, ops=WRITE)]
