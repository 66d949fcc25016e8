from math import comb

import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


def store_effects(apps, schema_editor):
    """A replayed rewrite keeps the effect that its card showed, by McNemar's test."""
    for rewrite in apps.get_model("instructions", "Rewrite").objects.exclude(outcomes=None):
        rewrite.method["effect"] = _effect(rewrite.outcomes)
        rewrite.save(update_fields=["method"])


def rename_causes(apps, schema_editor):
    patterns = apps.get_model("instructions", "Pattern").objects
    patterns.filter(blame__in=["conflict", "pressed"]).update(blame="wrong")
    patterns.filter(blame="added").update(blame="unknown")


def _effect(outcomes):
    def chance(counts, fewer):
        tosses = counts["only_old"] + counts["only_new"]
        return sum(comb(tosses, heads) for heads in range(counts[fewer] + 1)) / 2**tosses

    rise = {x: (n["only_new"] - n["only_old"]) / (n["pairs"] or 1) for x, n in outcomes.items()}
    silenced = outcomes["refusals"]["only_new"] >= 3 and rise["refusals"] > 0.5
    if silenced or any(chance(counts, "only_old") < 0.025 for counts in outcomes.values()):
        return "harms"
    safe = max(rise.values()) <= 0.1 and outcomes["new_errors"]["pairs"] >= 10
    fell = chance(outcomes["failures"], "only_new") < 0.01
    return "helps" if fell and safe else "not enough evidence"


class Migration(migrations.Migration):
    dependencies = [
        ("detection_logs", "0004_tools_and_limits"),
        ("instructions", "0002_roles"),
    ]

    operations = [
        migrations.AddField(
            model_name="pattern",
            name="blamed_tool",
            field=models.CharField(blank=True, max_length=200),
        ),
        migrations.AddField(
            model_name="pattern",
            name="explained_count",
            field=models.PositiveIntegerField(default=0, help_text="Its weight at that time."),
        ),
        migrations.AddField(
            model_name="pattern",
            name="explanation",
            field=models.TextField(blank=True, help_text="An LLM's account of the cause."),
        ),
        migrations.AddField(
            model_name="pattern",
            name="grouped_at",
            field=models.DateTimeField(
                help_text="Later labels may yet turn out its own.", null=True
            ),
        ),
        migrations.AlterField(
            model_name="replay",
            name="rewrite",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="replays",
                to="instructions.rewrite",
            ),
        ),
        migrations.AlterField(
            model_name="rewrite",
            name="state",
            field=models.CharField(
                choices=[
                    ("proposed", "Proposed"),
                    ("accepted", "Accepted"),
                    ("rejected", "Rejected"),
                    ("set aside", "Set Aside"),
                ],
                default="proposed",
                max_length=10,
            ),
        ),
        migrations.CreateModel(
            name="GateRun",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("text", models.TextField(help_text="The new prompt.")),
                ("model", models.CharField(blank=True, max_length=200)),
                ("detector", models.CharField(blank=True, max_length=500)),
                ("started_by", models.CharField(max_length=200)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "verdict",
                    models.CharField(
                        blank=True, help_text="Empty until the run ends.", max_length=10
                    ),
                ),
                (
                    "report",
                    models.JSONField(
                        default=dict, help_text="Counts and reasons. It quotes no call."
                    ),
                ),
                (
                    "agent",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="detection_logs.agent",
                    ),
                ),
                (
                    "base",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="detection_logs.prompt",
                    ),
                ),
            ],
            options={
                "ordering": ["-pk"],
                "default_permissions": (),
            },
        ),
        migrations.AddField(
            model_name="replay",
            name="run",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="replays",
                to="instructions.gaterun",
            ),
        ),
        migrations.RunPython(store_effects, migrations.RunPython.noop),
        migrations.RunPython(rename_causes, migrations.RunPython.noop),
    ]
