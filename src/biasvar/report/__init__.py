"""The report: one offline page on any number of studies, from their stored results alone."""

from biasvar.report.page import write_report

__all__ = ["write_report"]
