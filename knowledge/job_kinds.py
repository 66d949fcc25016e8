from jobs.kinds import Progress, job


@job("audit", "Audit the knowledge base", long=True, cron="30 2 * * *")
def audit(progress: Progress, nli: bool = True, llm: bool = True) -> dict[str, object]:
    from knowledge.auditing import Auditor, audit_stored

    return audit_stored(Auditor.with_models(nli=nli, llm=llm), progress)
