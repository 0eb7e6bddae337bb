"""The architectures' flags."""

from dataclasses import dataclass, field

from fairseq.dataclass import FairseqDataclass


@dataclass
class PepeBaseConfig(FairseqDataclass):
    encoder_layers: int = field(
        default=0, metadata={"help": "keep at most this many of the backbone's layers; 0 keeps all"}
    )
    decoder_layers: int = field(
        default=0,
        metadata={"help": "at most this many decoder layers; 0 is as many as the encoder"},
    )
    untie_self_attention: bool = field(
        default=False,
        metadata={"help": "give the decoder its own self-attention, as the PePe paper does"},
    )
    dropout: float = field(default=0.1, metadata={"help": "dropout of embeddings and sublayers"})
    attention_dropout: float = field(default=0.1, metadata={"help": "dropout of attention weights"})


@dataclass
class PepeConfig(PepeBaseConfig):
    encoder_layers: int = field(
        default=4, metadata={"help": "at most this many of the backbone's layers"}
    )
    decoder_layers: int = field(default=2, metadata={"help": "at most this many decoder layers"})
    attention_dropout: float = field(default=0.0, metadata={"help": "dropout of attention weights"})
    user_dropout: float = field(
        default=0.05,
        metadata={
            "help": "share of rows read without their user, which trains the shared behaviour"
        },
    )
