from django import template

from backoffice.pages import may_open

register = template.Library()
register.filter("opens_for", lambda address, request: may_open(request, address))
