"""One module for each voice platform."""

from detection_logs.importers.platforms import elevenlabs, livekit, retell, vapi
from detection_logs.importers.platforms.base import NotSigned, Platform

PLATFORMS = {m.PLATFORM.name: m.PLATFORM for m in (vapi, retell, elevenlabs, livekit)}

__all__ = ["PLATFORMS", "NotSigned", "Platform"]
