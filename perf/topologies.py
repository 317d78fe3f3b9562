"""The shapes of network that both the labs part and the verify part measure. Every link gets `keys`."""
from .workspace import Document


def lan_of_50(keys: Document) -> Document:
    return {"lans": {"lan": {"members": [f"n{number}" for number in range(50)], **keys}}}


def torus_of_49(keys: Document) -> Document:
    return {"links": {f"l{x}{y}-{to_x}{to_y}": {"between": [f"n{7 * x + y}", f"n{7 * to_x + to_y}"], **keys}
                      for x in range(7) for y in range(7) for to_x, to_y in ((x, (y + 1) % 7), ((x + 1) % 7, y))}}
