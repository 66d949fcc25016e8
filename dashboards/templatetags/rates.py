"""Rates in a template, in the same words as on every page."""

from django import template

from qa.rates import words

register = template.Library()
register.filter("percent", lambda rate: words.percent(rate.estimate))
register.filter("range", lambda rate: "" if rate.estimate is None else words.interval(rate))
