from django.db import migrations

from backoffice.roles import grant


class Migration(migrations.Migration):
    dependencies = [
        ("auth", "0012_alter_user_first_name_max_length"),
        ("backoffice", "0001_initial"),
        ("contenttypes", "0002_remove_content_type_name"),
    ]
    operations = [grant("auth")]
