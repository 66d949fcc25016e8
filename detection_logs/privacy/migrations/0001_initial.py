from django.db import migrations


class Migration(migrations.Migration):
    initial = True
    dependencies = [("detection_logs", "0001_initial")]
    operations = [
        migrations.CreateModel(
            name="ErasableCall",
            fields=[],
            options={
                "permissions": [("erase", "Can erase calls")],
                "proxy": True,
                "default_permissions": (),
                "indexes": [],
                "constraints": [],
            },
            bases=("detection_logs.call",),
        ),
    ]
