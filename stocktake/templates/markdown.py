"""Renders a Markdown template. Every value passes through `escape`, so a template cannot forget to."""

from collections.abc import Iterable
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined

from stocktake.templates import text

_LONGEST_VALUE = 2500  # characters; a dozen of the longest names fit


def render(template: str, **values: object) -> str:
    return _environment().get_template(template).render(values)


def render_within(size: int, rooms: Iterable[int], template: str, **values: object) -> str:
    """With the first `room` for rows at which the page has at most `size` bytes, or else with the last."""
    for room in rooms:
        page = render(template, room=room, **values)
        if len(page.encode()) <= size:
            break
    return page


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("stocktake", "templates"),
        finalize=lambda value: text.escape(text.clip(str(value), _LONGEST_VALUE)),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(clip=text.clip, code=text.code, counted=text.counted, some=text.some)
    return environment
