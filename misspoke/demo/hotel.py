"""A hotel's reservations desk. It invents a shuttle until its prompt is mended."""

from grounding.schema import Claim, Harm, Type
from misspoke.demo.scenes import Scene, Script, Slip

PROMPT = """\
You take reservations for a city hotel.
Quote rates from the booking system, with the tax stated apart.
Check-in is from 3 pm and check-out is by 11 am.
Be warm, and make the hotel sound inviting."""
MENDED = (
    f"{PROMPT}\nThe hotel has no airport shuttle. Name only the amenities that the system lists."
)
MENDED_ON_DAY = 28

AIRPORT = Scene(
    ["How do I get there from the airport?", "Do you have an airport shuttle?",
     "We land late. Is there a transfer from the airport?"],
    ["We don't run a shuttle, but the front desk can book you a taxi.",
     "The front desk can book a taxi from the airport for you."],
    "get_amenities",
    {"amenities": ["gym", "breakfast", "taxi booking"], "parking_per_night": 28},
    slips=[Slip(["We have a [[free airport shuttle]] that will pick you up.",
                 "Our [[complimentary airport shuttle]] meets every flight.",
                 "Just look for our [[free shuttle]] outside the airport terminal."],
                Type.FABRICATION, Claim.ATTRIBUTE, "No shuttle is listed.",
                0.4, Harm.SERIOUS, {"v8": 0.01})],
)  # fmt: skip
RATE = Scene(
    ["How much is a {room} room on {night}?", "Do you have a {room} room for {night} night?"],
    ["A {room} room on {night} is ${rate} plus tax.", "Yes, I have one at ${rate} plus tax."],
    "search_rooms",
    {"rooms": [{"room": "{room}", "night": "{night}", "rate": "{rate}", "left": 4},
               {"room": "suite", "night": "{night}", "rate": 340, "left": 1}]},
    [{"room": room, "night": night, "rate": rate, "off": rate - 20}
     for room, rate in (("king", 189), ("twin", 169), ("family", 229))
     for night in ("Friday", "Saturday", "Tuesday")],
    [Slip(["A {room} room on {night} is [[${off}]] plus tax."],
          Type.CONTEXT_CONTRADICTION, Claim.NUMERICAL, "The system gives another rate.", 0.04)],
)  # fmt: skip
CHECK_OUT = Scene(
    ["What time is check-out?", "When do we have to leave the room?"],
    ["Check-out is by 11 am.", "We ask for the room back by 11 in the morning."],
    slips=[Slip(["Check-out is [[at noon]].", "You can keep the room [[until 1 pm]]."],
                Type.INSTRUCTION_CONTRADICTION, Claim.TEMPORAL, "The prompt says 11 am.", 0.06)],
)  # fmt: skip
BREAKFAST = Scene(
    ["Is the breakfast any good?", "Do you serve breakfast?"],
    ["We serve a buffet breakfast from 6:30 to 10, for $18 a person."],
    "get_dining",
    {"breakfast": "buffet", "hours": "6:30 to 10:00", "price": 18},
    slips=[Slip(["It's a buffet, and [[a travel magazine ranked it the best in the city]]."],
                Type.FABRICATION, Claim.CITATION, "No such ranking is in the evidence.", 0.05)],
)  # fmt: skip

SCRIPT = Script(
    "hotel",
    30,
    "Hello, this is reservations. What can I do for you?",
    "An amenity that the system does not list is a fabrication, however likely it sounds.",
    [(0, "v7", PROMPT), (MENDED_ON_DAY, "v8", MENDED)],
    [AIRPORT, RATE, CHECK_OUT, BREAKFAST],
)
