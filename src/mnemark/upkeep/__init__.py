"""Keeping memory true: conflicts, code checks, snapshots, the doctor and the optional model."""
