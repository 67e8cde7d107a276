"""Other libraries, each called in its fastest way and with our conventions."""

from .antropy import Antropy
from .entropyhub import EntropyHub
from .neurokit import NeuroKit
from .others import Kymora, Ordpy, TsfreshRs
from .peer import Peer

__all__ = ["PEERS", "Peer"]

PEERS: dict[str, type[Peer]] = {
    peer.name: peer for peer in (Antropy, NeuroKit, EntropyHub, Ordpy, Kymora, TsfreshRs)
}
