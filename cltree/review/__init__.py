"""Judging what Claude changed: baselines, progress, comments and staging. It has no screen."""
