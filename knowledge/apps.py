from django.apps import AppConfig


class KnowledgeConfig(AppConfig):
    name = "knowledge"
    verbose_name = "Knowledge audit"

    def ready(self) -> None:
        from detection_logs.documents.versions import documents_changed
        from detection_logs.signals import calls_erased, calls_masked
        from knowledge.life_cycle import audit_soon, forget_calls

        documents_changed.connect(audit_soon)
        calls_erased.connect(forget_calls)
        calls_masked.connect(forget_calls)
