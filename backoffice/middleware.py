"""The content security policy."""

from collections.abc import Callable

from django.http import HttpRequest, HttpResponse

# The theme's Alpine evaluates its own attributes, and plotly writes styles inline. No script may
# be inline or come from elsewhere. Recordings are the one thing loaded from other hosts.
POLICY = (
    "default-src 'self'; script-src 'self' 'unsafe-eval'; style-src 'self' 'unsafe-inline'; "
    "img-src 'self' data: blob:; media-src 'self' https: http:; object-src 'none'; "
    "base-uri 'none'; form-action 'self'; frame-ancestors 'self'"
)

Handler = Callable[[HttpRequest], HttpResponse]


def content_security_policy(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        response.headers["Content-Security-Policy"] = POLICY
        return response

    return middleware
