"""`tf.distribute.experimental`: classes that libraries name."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.api.distribute import (
        CommunicationImplementation as CollectiveCommunication,
        CommunicationImplementation as CommunicationImplementation,
        CommunicationOptions as CommunicationOptions,
        ValueContext as ValueContext,
    )

export(globals())
