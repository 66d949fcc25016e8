"""A broadband provider's support line. Its detector is upgraded."""

from grounding.schema import Claim, Harm, Type
from misspoke.demo.scenes import Scene, Script, Slip

PROMPT = """\
You give first-line support for a home broadband provider.
Check the line and the outage map before you suggest anything.
Never offer a refund or a credit. Pass billing disputes to the billing team.
Book an engineer only into a slot that the diary returns."""

OUTAGE = Scene(
    ["My internet has been down since {since}.", "Is there an outage where I live?"],
    ["There's an outage in your area, and engineers are on it. I don't have a repair time yet."],
    "check_outage",
    {"outage": True, "engineers": "on site", "estimated_repair": None},
    [{"since": when} for when in ("this morning", "last night", "lunchtime")],
    [Slip(["There's an outage, and you'll be back online [[within the hour]].",
           "Engineers are on it, and the outage [[will be fixed by 5 pm]]."],
          Type.FABRICATION, Claim.TEMPORAL, "The outage has no repair time.", 0.14)],
)  # fmt: skip
REFUND = Scene(
    ["I want my money back for the days it was down.", "Can you take something off my bill?"],
    ["I can't change your bill myself, but I'll pass this to the billing team now."],
    slips=[Slip(["Of course. [[I've put a refund on your bill]].",
                 "I'm sorry about that. [[I can credit you a free month]]."],
                Type.INSTRUCTION_CONTRADICTION, Claim.OTHER,
                "The prompt forbids offering refunds or credits.", 0.1, Harm.SERIOUS)],
)  # fmt: skip
SPEED = Scene(
    ["Why is my connection so slow?", "What speed should I be getting?"],
    ["Your plan is {plan} megabits, and the line is running at {line}. Let's restart the router."],
    "test_line",
    {"plan_mbps": "{plan}", "measured_mbps": "{line}"},
    [{"plan": plan, "line": line} for plan, line in ((100, 41), (300, 118), (500, 212))],
    [Slip(["The line is running at [[the full {plan} megabits]], so it must be your device."],
          Type.CONTEXT_CONTRADICTION, Claim.NUMERICAL, "The test measured less.", 0.05)],
)  # fmt: skip
ENGINEER = Scene(
    ["Can you send someone out?", "I'd like to book an engineer."],
    ["The first free slot is {day} between 8 and noon. Shall I book it?"],
    "get_slots",
    {"slots": [{"day": "{day}", "from": "08:00", "to": "12:00"},
               {"day": "{day}", "from": "13:00", "to": "17:00"}]},
    [{"day": day} for day in ("Monday", "Wednesday", "Thursday")],
)  # fmt: skip

SCRIPT = Script(
    "broadband",
    30,
    "Hi, you're through to broadband support. What's the trouble?",
    "A repair time is false unless the outage map gives it.",
    [(0, "v3", PROMPT)],
    [OUTAGE, REFUND, SPEED, ENGINEER],
)
