"""The Pop2Piano family: beats and log-mel in, notes out. Importing this registers it with the Auto classes."""

from transformers import AutoConfig, AutoModel, AutoModelForSpeechSeq2Seq, AutoProcessor

from .configuration_song2cover import Song2CoverConfig
from .modeling_song2cover import Song2CoverModel
from .processing_song2cover import Song2CoverProcessor

# The model type stays transformers' own, so that a folder saved here loads there.
AutoConfig.register(Song2CoverConfig.model_type, Song2CoverConfig, exist_ok=True)
AutoModel.register(Song2CoverConfig, Song2CoverModel)
AutoModelForSpeechSeq2Seq.register(Song2CoverConfig, Song2CoverModel)
AutoProcessor.register(Song2CoverConfig, Song2CoverProcessor)

__all__ = ["Song2CoverConfig", "Song2CoverModel", "Song2CoverProcessor"]
