"""The one write path, behind the API, files, importers, our detectors and the review pages."""

from detection_logs.write_path.validation import Item, Refused
from detection_logs.write_path.write import WriteReport, rederive, write, write_raw

__all__ = ["Item", "Refused", "WriteReport", "rederive", "write", "write_raw"]
