from django.contrib import admin

from backoffice.lists import ReadOnlyAdmin
from detection_logs.detectors.models import LlmUsage


@admin.register(LlmUsage)
class LlmUsageAdmin(ReadOnlyAdmin):
    when_empty = "No request has been sent to an LLM."
    list_display = [
        "at",
        "purpose",
        "model",
        "prompt_tokens",
        "completion_tokens",
        "latency_ms",
        "error",
    ]
    fields = [*list_display, "call"]
    ordering = ["-pk"]
