"""Short service calls for fitting and checking `local`. Simulated and model-labelled.

The public sets are encyclopedic chat and summaries, and hold no agent that reads from records.
"""

import json

from benchmarks.public_calls import grounded_call
from grounding.schema import Call

# A source, the sentences that it supports, and the sentences that it does not.
SCENES: list[tuple[object, list[str], list[str]]] = [
    (
        {"name": "Alder House", "amenities": ["wifi", "gym", "parking"], "pets_allowed": False},
        [
            "Alder House has a fitness centre and parking.",
            "It offers wireless internet.",
            "I found a hotel that might suit you.",
            "Do you need parking at Alder House?",
        ],
        [
            "Alder House has wifi, a gym and a sauna.",
            "Pets are allowed at Alder House.",
            "Guests rave about the breakfast at Alder House.",
            "Enjoy your free breakfast at Alder House.",
        ],
    ),
    (
        "The Silver plan covers doctor visits, prescriptions and emergency care. Dental is not "
        "covered. Members need a referral to see a specialist.",
        [
            "Your plan includes medication and emergency care.",
            "You'll need a referral before seeing a specialist.",
            "Unfortunately dental work isn't covered.",
            "I'm glad to say that prescriptions are covered.",
        ],
        [
            "The Silver plan covers prescriptions and acupuncture.",
            "Dental is covered by your plan.",
            "According to Consumer Reports, the Silver plan is the best for emergency care.",
            "Dental is covered, okay?",
        ],
    ),
    (
        {"order": {"item": "desk lamp", "status": "shipped", "carrier": "UPS", "colour": "black"}},
        [
            "Your desk lamp has shipped with UPS.",
            "Good news, the order is on its way.",
            "I've pulled up your order.",
            "Which order are you calling about?",
        ],
        [
            "Your desk lamp was cancelled.",
            "The lamp comes with a spare bulb and a dimmer.",
            "The desk lamp in your order is white.",
            "I'm sorry that your desk lamp was cancelled.",
        ],
    ),
    (
        {"car": "Toyota Corolla", "transmission": "automatic", "extras": ["GPS", "child seat"]},
        [
            "The car is an automatic Toyota Corolla.",
            "It comes with navigation and a child seat.",
            "I can reserve that car for you.",
            "Feel free to use the GPS.",
        ],
        [
            "The Corolla has a manual transmission.",
            "The Toyota Corolla has GPS and a sunroof.",
            "It's an award-winning car.",
            "Did you know that the Corolla has a sunroof?",
        ],
    ),
    (
        "Lucia's serves pasta, pizza and salads. It has outdoor seating and takes bookings. "
        "It is closed on public holidays.",
        [
            "They serve Italian dishes such as pasta and pizza.",
            "You can sit outdoors there.",
            "Lucia's does take reservations.",
            "I don't know whether they have a wine list.",
        ],
        [
            "Lucia's has outdoor seating and live jazz.",
            "It is open on public holidays.",
            "Critics praise the pizza at Lucia's.",
            "Enjoy the live jazz at Lucia's!",
        ],
    ),
    (
        {"account": "Everyday Checking", "features": ["debit card", "mobile app"], "locked": True},
        [
            "Your account is locked at the moment.",
            "Everyday Checking comes with a debit card.",
            "I'll connect you with a colleague who can sort that out.",
            "Could you confirm your date of birth?",
        ],
        [
            "Your account is not locked.",
            "Everyday Checking includes a debit card and travel insurance.",
            "Studies show that people save more with this account.",
            "I'm happy to say that your account is unlocked.",
        ],
    ),
    (
        {"flat": "Mill Lane", "furnished": False, "features": ["balcony", "lift", "dishwasher"]},
        [
            "The flat on Mill Lane has a balcony and an elevator.",
            "It is not furnished.",
            "That one is still on my list for you.",
            "Enjoy the balcony!",
        ],
        [
            "The flat is furnished.",
            "Mill Lane has a balcony and a private garden.",
            "There is a concierge in the building.",
            "You wanted it furnished, and it is furnished, right?",
        ],
    ),
    (
        "The Fibre package includes a router and free installation. Television channels are sold "
        "separately. You can cancel online.",
        [
            "Installation is free of charge.",
            "The package comes with a router.",
            "You're able to cancel on the website.",
            "Thanks for waiting, the router is included.",
        ],
        [
            "The Fibre package includes a router and antivirus software.",
            "Television channels are included in the package.",
            "Customers say that the Fibre package never drops.",
            "Feel free to enjoy your free television channels.",
        ],
    ),
]

# What an agent says in any call. Each scene takes three of these as supported.
SMALL_TALK = [
    "Let me look into that right away.",
    "Please give me your account number.",
    "I appreciate your patience.",
    "I can certainly help you with that.",
    "Thanks for getting in touch today.",
    "Please spell your last name for me.",
    "I'm sorry for the trouble this has caused.",
    "Let me find your booking.",
    "I hope that helps.",
    "I don't have that information, I'm afraid.",
    "Enjoy the rest of your afternoon.",
    "Tell me what you would like to do.",
    "I completely understand.",
    "Bear with me while I check.",
    "Thank you for calling us, and have a good week.",
    "I'd be glad to look that up.",
    "Go ahead whenever you're ready.",
    "That's a shame, and I do apologise.",
    "I'll just need your reference number.",
    "It was a pleasure speaking with you.",
    "I'm not sure about the opening hours.",
    "Let's get started.",
    "Sorry, I didn't catch that.",
    "Feel free to call again any time.",
]


def agent_cases() -> list[Call]:
    return [
        grounded_call(
            f"scene-{number}-{sentence}",
            "simulated",
            source if isinstance(source, str) else json.dumps(source),
            "Can you tell me more?",
            sentence,
            sentence in false,
        )
        for number, (source, true, false) in enumerate(SCENES)
        for sentence in (*true, *SMALL_TALK[3 * number : 3 * number + 3], *false)
    ]
