"""Say whether a mission's inputs make sense, from a sample of them and without training."""

from platmag.producer.inspection.findings import require_no_findings

__all__ = ["require_no_findings"]
