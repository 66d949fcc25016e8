"""The stated limits on what a sender may give us."""

MAX_BODY_BYTES = 16 * 1024 * 1024
MAX_ITEMS = 5_000
MAX_TURNS = 5_000
MAX_SPANS = 200
MAX_TEXT_BYTES = 1024 * 1024
MAX_ID_LENGTH = 200
MAX_DEPTH = 64
