"""Matchers."""

from .miura import miura_scores

__all__ = ["miura_scores"]
