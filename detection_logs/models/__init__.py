from detection_logs.models.agents import Agent, DefaultDetector, Detector, Prompt, Toolset
from detection_logs.models.calls import FLAGGED, INFERRED_INDEX, Call, Cell, State, Turn
from detection_logs.models.counts import CellCount, DailyCount, VerdictCount
from detection_logs.models.opinions import Label, Source, Verdict
from detection_logs.models.service import (
    ApiKey,
    Identity,
    Installation,
    MaskPattern,
    Refusal,
    Scope,
)

__all__ = [
    "FLAGGED",
    "INFERRED_INDEX",
    "Agent",
    "ApiKey",
    "Call",
    "Cell",
    "CellCount",
    "DailyCount",
    "DefaultDetector",
    "Detector",
    "Identity",
    "Installation",
    "Label",
    "MaskPattern",
    "Prompt",
    "Refusal",
    "Scope",
    "Source",
    "State",
    "Toolset",
    "Turn",
    "Verdict",
    "VerdictCount",
]
