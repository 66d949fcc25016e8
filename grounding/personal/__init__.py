"""Personal data: masking what must never be stored, and stand-ins for what must not leave."""

from grounding.personal.agreement import agree
from grounding.personal.details import find
from grounding.personal.fragments import mask_fragment
from grounding.personal.masks import MASK, mask, mask_json
from grounding.personal.pieces import DetailKind, Piece
from grounding.personal.stand_ins import StandIns

__all__ = [
    "MASK",
    "DetailKind",
    "Piece",
    "StandIns",
    "agree",
    "find",
    "mask",
    "mask_fragment",
    "mask_json",
]
