"""`plait.shapes`: symbolic shapes, where they came from, and pictures of graphs."""

from plait._src.api.exports import export

TYPE_CHECKING = False
if TYPE_CHECKING:
    from plait._src.api.drawing.pictures import draw as draw
    from plait._src.api.shapes import explain as explain, of as of

export(globals())
