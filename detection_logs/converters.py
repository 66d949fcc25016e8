"""How a sender's id is read from an address."""

from django.urls.converters import PathConverter


class IdConverter(PathConverter):
    """An id may hold any character. Django's `path` stops at a line break."""

    regex = r"[\s\S]+"
