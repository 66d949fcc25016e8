"""The cases are invented and model-labelled."""

import json
from datetime import UTC, datetime

import pytest

from grounding.detector import Case, Context
from grounding.schema import Turn
from guard.attributes import Attributes

HOTEL = {
    "petsAllowed": False,
    "has_pool": True,
    "has_sauna": False,
    "breakfast_included": False,
    "parking_available": True,
    "free_wifi": True,
    "smoking_prohibited": True,
    "deposit_required": True,
    "wheelchair_accessible": False,
    "gluten_free": False,
    "available": False,
    "in_stock": False,
    "rooms": [{"balcony": True, "non_refundable": True}, {"balcony": False}],
    "extras": ["Spa"],
}
FALSE = """
Pets are welcome.
Pets are not prohibited.
Pets and children are always welcome.
No, pets are allowed.
It's a pet-friendly hotel.
We accept pets.
Yes, pets are OK.
Pets are more than welcome.
Bring your pet along!
The kettle is in stock.
You can bring your pets.
Feel free to bring your pets.
You're welcome to bring pets.
Pets are allowed, right?
Did you know that pets are allowed?
If you need anything just ask, and pets are allowed.
I don't know the price, but pets are allowed.
There is no pool.
There isn't a pool.
The hotel doesn't have a gym or a pool.
The pool is unavailable.
It has a gym, a garden and a lovely sauna.
There's a sauna.
Enjoy your free breakfast!
Breakfast is included.
The rate includes breakfast.
Shall I add your complimentary breakfast?
Parking is not available.
Wifi isn't free.
Smoking is permitted.
A deposit is not required.
No deposit is required.
The room is wheelchair accessible.
The menu is gluten-free.
It is refundable.
I've booked a refundable room.
It has sea views.
Would you like the room with a sea view?
"""
NOT_FALSE = """
Pets are prohibited.
Pets are strictly forbidden.
Pets are banned.
Pets aren't allowed.
Pets won't be allowed.
No pets are allowed.
No smoking or pets are allowed.
Neither pets nor smoking is permitted.
Pets are off limits.
Pets must stay at home.
Please leave your pets at home.
You have to leave pets with a friend.
We have a policy against pets.
We have a strict no-pets policy.
There is a pet ban.
The hotel is pet-free.
The hotel prohibits pets.
We don't take pets.
We're unable to accept pets.
You won't be able to bring pets.
It is against the rules to bring pets.
Please refrain from bringing pets.
I don't think that pets are allowed.
I'll check whether pets are allowed.
It has a gym, and pets must stay outside.
There is a pool, but no pets.
Are you bringing pets?
Do you have pets?
The pool is not heated.
There is no indoor pool.
The pool is closed at night.
There is no pool service.
Children are not allowed in the pool.
It lacks a sauna.
Breakfast costs extra.
Breakfast is excluded.
Breakfast is available for a fee.
We offer breakfast at an extra charge.
Parking is not free.
Wifi is available.
Smoking is prohibited.
It is a non-smoking hotel.
A deposit is required.
The room isn't wheelchair accessible.
It is non-refundable.
It would be refundable on the flexible rate.
Only flexible rates are refundable.
You'd need another hotel that allows pets.
The kettle is out of stock.
It has a balcony.
There is a spa.
It has no sea view.
A sea view is unavailable.
Do you want a sea view?
"""


@pytest.mark.parametrize(
    ("sentence", "false"),
    [(line, text is FALSE) for text in (FALSE, NOT_FALSE) for line in text.strip().splitlines()],
)
def test_a_flag_needs_wording_that_plainly_goes_against_the_result(sentence, false):
    context = Context(datetime.now(UTC), turns=[Turn(role="tool", text=json.dumps(HOTEL))])
    [judgement] = Attributes(["spa", "sea view"]).judge([Case(context, sentence)])
    assert judgement.hallucination == false
    assert judgement.span in sentence
