"""The two routes from a song to a cover, as one transformers Pipeline."""

from .cover_pipeline import CoverPipeline, pipeline

__all__ = ["CoverPipeline", "pipeline"]
