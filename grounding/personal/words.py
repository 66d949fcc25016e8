"""The word lists behind finding names and standing in for them."""


def _words(text: str) -> tuple[str, ...]:
    return tuple(text.split())


STREET_TYPES = _words(
    """street st avenue ave road rd boulevard blvd lane ln drive dr court ct way place pl
    terrace circle parkway highway square trail"""
)

# Where a name ends when capitals don't show it, what follows a greeting without being one, and what
# a model puts in a name's field when it has none.
NOT_NAMES = frozenset(
    _words(
        """a about actually again all also am an and are as at been but by calling can correct could
        different do everyone for from gold good great has have hello here hi how i if in incorrect
        is it just listed madam misspelled my no none not now null of ok okay on or please should
        silver sir so sorry spelled spelt still sure team thank thanks that the there this to uh um
        unknown was we what which with would wrong yes you your customer agent assistant
        missing placeholder undefined pending required tbd n/a
        monday tuesday wednesday thursday friday saturday sunday"""
    )
)

TITLES = frozenset(_words("mr mrs ms miss dr"))

# Names that are everyday words too. Alone, they are replaced only where they read as names.
ALSO_WORDS = frozenset(
    _words(
        """april art august baker bank bell best bill black bob brown case chase cook day dean do
        drew faith field fox frank gold grace grant gray green guy hall he hill hope hunter jack joy
        june king lane long love major march mark max may miles park pat penny price ray rich rob
        rose sue summer west white will wood young"""
    )
)

# The parts of an address, an email or an id that say what it is, and not whose.
IMPERSONAL = frozenset(
    STREET_TYPES
    + _words(
        """apt apartment suite unit floor box po n s e w north south east west th nd
        at dot underscore com org net edu gov io co uk example gmail yahoo outlook hotmail icloud
        credit debit gift card certificate paypal user customer cust account acct member id"""
    )
)

STAND_IN_NAMES = _words(
    """bo ed jo al cy ada ben eli eva ian ivo kai lea leo noa ola uma zoe alba arlo cleo dara emil
    enzo hugo ines iris joel lars lena milo nico nina omar otto remy ruth theo vera yara adler
    anika bruno celia dario elena felix greta hanna idris jonas keira lucia marek nadia oscar
    petra quinn rosen selma tomas vidal amelie bauman carmen dalton elliot farrah gideon harlow
    imogen jasper keller lowell marlon nadine osborn porter ramona sawyer tamsin vernon winona
    adriana bennett camille desmond eleanor forsyth gabriel holland isadora juliana kendall
    leander matilda novotny ottilie roberta sabrina tabitha valerie whitney anderton beatrice
    caldwell dominika eriksson franklin giovanna hartmann lockwood marianne prescott rosalind
    sinclair thornton alexandra bartolome castellan frederica henriksen lindqvist nathaniel"""
)
