"""The demo's simulated knowledge base.

An old members' FAQ still gives $55 for the Silver specialist copay, which the plan now puts at $40.
That is where the benefits agent's commonest mistake comes from.
"""

from datetime import timedelta

from django.utils import timezone

from backoffice.jobs.runner import run_now
from detection_logs.documents.article import Article
from detection_logs.documents.versions import agent_named, store_articles

IN_USE_FOR = timedelta(days=365)

DOCUMENTS = {
    "benefits": {
        "Silver plan": """\
| Visit | Copay |
|---|---|
| Primary care | $20 |
| Specialist | $40 |
| Urgent care | $60 |

The deductible is $1,500 a year. Generic prescriptions cost $10.""",
        "Bronze plan": """\
| Visit | Copay |
|---|---|
| Primary care | $35 |
| Specialist | $70 |
| Urgent care | $85 |

The deductible is $4,000 a year. Generic prescriptions cost $15.""",
        "Member FAQ": """\
## What do I pay to see a specialist?
On the Silver plan, the specialist copay is $55.

## How long do I have to appeal?
File your appeal within two weeks of the decision.""",
        "Claims and appeals": """\
Appeals must be filed within 14 days of the decision.
Send us a claim within $90 days of the visit.""",
    },
    "hotel": {
        "House rules": """\
Check-in starts at 3 pm. Check-out is at 11 am. Smoking is not allowed in the rooms.
Dogs are allowed in the rooms.""",
        "Before you arrive": """\
You can cancel up to 48 hours before you arrive. Dogs are not allowed in the rooms.""",
    },
    "broadband": {
        "Engineer visits": """\
An engineer's visit takes about 2 hours. If you miss it, we charge $[insert amount].""",
        "Leaving us": """\
Give us 30 days of notice. Return the router within 14 days of your last day.""",
    },
}


def build_knowledge() -> None:
    """Call it once the calls and labels are stored, so that findings are tied to them."""
    since = timezone.now() - IN_USE_FOR
    for name, documents in DOCUMENTS.items():
        articles = [
            Article(id=f"{title.lower().replace(' ', '-')}.md", title=title, content=content)
            for title, content in documents.items()
        ]
        store_articles(articles, agent_named(name), by="demo", since=since)
    run_now("audit", by="demo", llm=False)
