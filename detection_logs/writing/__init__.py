"""The one write path, behind the API, files, importers, our detectors and the review pages."""

from detection_logs.writing.checking import Item, Refused
from detection_logs.writing.write import Report, rederive, write, write_raw

__all__ = ["Item", "Refused", "Report", "rederive", "write", "write_raw"]
