"""Addresses of dashboards, with the filter in them."""

from urllib.parse import urlencode

from django.urls import reverse

from qa.rates.slices import Slice


def link(page: str, part: Slice, /, **more: object) -> str:
    return f"{reverse(f'dashboards:{page}')}?{query(part, **more)}"


def query(part: Slice, /, **more: object) -> str:
    return urlencode({name: value for name, value in (vars(part) | more).items() if value})
