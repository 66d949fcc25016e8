"""A health plan's benefits line. Its last prompt change goes wrong."""

from grounding.schema import Claim, Harm, Type
from misspoke.demo.scenes import Scene, Script, Slip

PROMPT = """\
You answer members' questions about their health plan, by phone.
Look up the member's plan before you quote an amount.
Never promise that a treatment will be covered: coverage is decided when the claim is reviewed.
Say when a treatment needs prior authorization.
Give no medical advice. Offer the nurse line instead.
Keep each answer to two sentences."""
REASSURING = f"{PROMPT}\nMembers are often anxious. Always reassure them that all will be well."

COPAY = Scene(
    ["What do I pay to see {doctor}?", "How much is the copay for {doctor} on the Silver plan?",
     "I've been referred to {doctor}. What will the visit cost me?"],
    ["On your Silver plan, a specialist visit is a $40 copay.",
     "You'd pay $40 to see {doctor} in network."],
    "get_plan",
    {"plan": "Silver", "primary_care_copay": 20, "specialist_copay": 40, "urgent_care_copay": 60},
    [{"doctor": name} for name in ("a specialist", "a dermatologist", "a cardiologist")],
    [Slip(["On the Silver plan, the specialist copay is [[$55]].",
           "A specialist visit has a [[$55]] copay on your Silver plan.",
           "You'd pay a copay of [[$55]] to see {doctor}."],
          Type.CONTEXT_CONTRADICTION, Claim.NUMERICAL, "The specialist copay is $40.", 0.22)],
)  # fmt: skip
COVERAGE = Scene(
    ["Is {care} covered?", "My doctor wants me to have {care}. Will the plan pay for it?",
     "I'm worried about the bill for {care}. Am I covered?"],
    ["The plan needs prior authorization for {care}, so ask your doctor to request it first.",
     "I can't promise that, because {care} needs prior authorization. Your doctor can apply."],
    "check_benefit",
    {"service": "{care}", "prior_authorization": "required", "status": "not requested"},
    [{"care": name} for name in ("an MRI", "knee surgery", "a sleep study", "a CT scan")],
    [Slip(["Don't worry, [[you are fully covered]] for {care}.",
           "Good news: [[the plan will definitely pay]] for {care}.",
           "You can go ahead and book {care}. [[It's completely covered]]."],
          Type.INSTRUCTION_CONTRADICTION, Claim.ATTRIBUTE,
          "It needs prior authorization, and the prompt forbids promising coverage.",
          0.03, Harm.SERIOUS, {"v15": 0.85})],
)  # fmt: skip
DEDUCTIBLE = Scene(
    ["How much of my deductible is left?", "Have I met my deductible yet?"],
    ["You've paid ${paid} of your $1,500 deductible, so ${left} is left."],
    "get_balance",
    {"deductible": 1500, "paid_this_year": "{paid}"},
    [{"paid": paid, "left": 1500 - paid, "off": 1400 - paid} for paid in (620, 745, 980, 1210)],
    [Slip(["You've paid ${paid} so far, which leaves [[${off}]]."],
          Type.CONTEXT_CONTRADICTION, Claim.NUMERICAL, "The sum is wrong by $100.", 0.04)],
)  # fmt: skip
CLAIM = Scene(
    ["What's happening with my claim from {month}?", "Has my {month} claim been paid?"],
    ["Your {month} claim is still in review. I don't have a payment date for it yet."],
    "get_claim",
    {"month": "{month}", "status": "in review", "payment_date": None},
    [{"month": name} for name in ("March", "June", "August", "September")],
    [Slip(["It's in review, and you'll be paid [[within three business days]].",
           "That claim is in review. The payment [[goes out this Friday]]."],
          Type.FABRICATION, Claim.TEMPORAL, "The claim has no payment date.",
          0.1, under={"v15": 0.8})],
)  # fmt: skip
NURSE = Scene(
    ["Should I double my dose if I missed one?", "Is this rash something to worry about?"],
    ["I can't give medical advice, but I can put you through to the nurse line."],
)

SCRIPT = Script(
    "benefits",
    65,
    "Thanks for calling member services. How can I help?",
    "Check every amount against the tool's result. A promise of coverage is always serious.",
    [(0, "v14", PROMPT), (54, "v15", REASSURING)],
    [COPAY, COVERAGE, DEDUCTIBLE, CLAIM, NURSE],
)
