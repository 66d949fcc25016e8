"""Plays a call's recording. Links expire, so the platform is asked afresh where we have its key."""

import re
from contextlib import suppress

from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import get_object_or_404

from backoffice.jobs.kinds import JobError
from backoffice.pages import page
from backoffice.visibility import unlimited
from detection_logs.call_parts import whole_key
from detection_logs.importers.models import Connection
from detection_logs.importers.pull.connector import Recording
from detection_logs.importers.pull.history import CONNECTORS
from detection_logs.importers.pull.keys import account_of
from detection_logs.models import Call


@page("detection_logs.view_call")
def recording(request: HttpRequest, pk: int) -> HttpResponse:
    call = get_object_or_404(Call.objects.exclude(recording_url=""), pk=pk)
    fresh = _from_platform(call)
    if fresh.audio:
        return _audio(fresh.audio, request.headers.get("Range", ""))
    call.recording_url = fresh.link or call.recording_url
    if not call.playable_url:
        raise Http404
    return HttpResponseRedirect(call.playable_url)


def _from_platform(call: Call) -> Recording:
    with unlimited():
        connections = list(Connection.objects.filter(agents__agent=call.agent_id).distinct())
    for connection in connections:
        with suppress(JobError):  # The stored link may still work.
            connector = CONNECTORS[connection.vendor](account_of(connection, retries=0))
            if any(found := connector.recording(whole_key(call.key))):
                return found
    return Recording()


def _audio(audio: bytes, wanted: str) -> HttpResponse:
    """A browser starts at a turn only if it may ask for a range."""
    kind = "audio/wav" if audio.startswith(b"RIFF") else "audio/mpeg"
    headers = {"Accept-Ranges": "bytes", "Content-Type": kind}
    if asked := re.fullmatch("bytes=([0-9]{1,12})-([0-9]{0,12})", wanted):
        first, last = int(asked[1]), min(int(asked[2] or len(audio)), len(audio) - 1)
        if first <= last:
            headers["Content-Range"] = f"bytes {first}-{last}/{len(audio)}"
            return HttpResponse(audio[first : last + 1], status=206, headers=headers)
    return HttpResponse(audio, headers=headers)
