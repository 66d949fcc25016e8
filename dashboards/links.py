"""Addresses of dashboards, with the filter in them."""

from urllib.parse import urlencode

from django.urls import reverse

from qa.slices import Slice


def link(page: str, part: Slice, /, **more: object) -> str:
    query = {**vars(part), **more}
    return f"{reverse(f'dashboards:{page}')}?{urlencode({k: v for k, v in query.items() if v})}"
