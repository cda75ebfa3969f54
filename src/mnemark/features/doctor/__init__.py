"""Checking a store, a repository's shared notes or any folder of notes. No note is changed."""

from mnemark.features.doctor.examination import examine, examine_folder, examine_team
from mnemark.features.doctor.report import Finding, Group, Index, Report

__all__ = ["Finding", "Group", "Index", "Report", "examine", "examine_folder", "examine_team"]
