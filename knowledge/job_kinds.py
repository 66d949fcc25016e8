from typing import Annotated

from pydantic import Field

from backoffice.jobs.kinds import Progress, job


@job(
    "audit",
    "Audit the knowledge base",
    needs="knowledge.change_finding",
    long=True,
    for_all=True,
    cron="30 2 * * *",
)
def audit(
    progress: Progress,
    llm: Annotated[bool, Field(title="Use the LLM, where one is set")] = True,
) -> dict[str, object]:
    from knowledge.stored_audit import Auditor, audit_stored

    return audit_stored(Auditor.configured(llm=llm), progress)
