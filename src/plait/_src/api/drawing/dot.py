"""A scene as DOT source. Names from the graph appear only as escaped text, never as identifiers."""

from __future__ import annotations

import html
import math
import re

from plait._src.api.drawing.labels import printable
from plait._src.api.drawing.scene import Arrow, Box, Frame, Scene

_INK, _FAINT, _SHAPE, _LOST = "#1f2933", "#616e7c", "#1d4f91", "#c62828"
_WIDEST = 56

_BOXES = {
    "op": 'fillcolor="#ffffff" color="#7b8794"',
    "weighted": 'fillcolor="#e3effc" color="#4a7fbf"',
    "input": 'fillcolor="#dff3e1" color="#3f9142"',
    "output": 'fillcolor="#fff3cd" color="#c99a2e"',
    "scope": 'fillcolor="#e9e4f7" color="#7a62b8" shape=box3d style=filled',
    "missing": 'fillcolor="#eeeeee" color="#52606d" style="rounded,filled,dashed"',
    "impossible": f'fillcolor="#f9c9c9" color="{_LOST}" shape=octagon style=filled',
}
_ARROWS = {
    "data": "",
    "control": "style=dotted arrowhead=empty",
    "back": "style=dashed constraint=false",
    "lost": f'color="{_LOST}" fontcolor="{_LOST}" penwidth=1.6',
}
# By the number of arrows. A large picture trades crossings, and then curves, for a bounded time.
_EFFORTS = (
    (350, "mclimit=2 nslimit=20"),
    (800, "mclimit=0.5 nslimit=0.5"),
    (math.inf, "mclimit=0.1 nslimit=0.2 splines=line"),
)
_FRAME_FILLS = ("#f6f8fa", "#eceff3")


def dot_source(scene: Scene) -> str:
    effort = next(options for most, options in _EFFORTS if len(scene.arrows) <= most)
    lines = [
        "digraph plait {",
        f'graph [fontname="Helvetica" nodesep=0.25 ranksep=0.25 pad=0.2 newrank=true {effort}]',
        f'node [fontname="Helvetica" fontsize=12 fontcolor="{_INK}" shape=box'
        ' style="rounded,filled" margin="0.1,0.04" width=0.5 height=0.3]',
        f'edge [fontname="Helvetica" fontsize=10 fontcolor="{_SHAPE}" color="#7b8794"'
        " arrowsize=0.6]",
    ]
    pending: list[Frame | None] = [scene.root]
    while pending:
        frame = pending.pop()
        if frame is None:
            lines.append("}")
            continue
        if frame is not scene.root:
            lines.append(_opening(frame))
            pending.append(None)
        lines += map(_box, frame.boxes)
        pending += reversed(frame.frames)
    lines += map(_arrow, scene.arrows)
    if scene.caption:
        # After the clusters, which would inherit it.
        rows = "".join(f'{_text(line, 120)}<BR ALIGN="LEFT"/>' for line in scene.caption)
        lines.append(f'graph [label=<{rows}> labeljust=l fontsize=11 fontcolor="{_FAINT}"]')
    return "\n".join([*lines, "}\n"])


def _text(text: str, widest: int = _WIDEST) -> str:
    text = printable(text)
    if len(text) > widest:
        text = f"{text[: widest // 3]}…{text[-(2 * widest // 3) :]}"
    # Graphviz expands \N and its kin even in HTML labels, and refuses "" and "]".
    return "&#93;" if text == "]" else html.escape(text).replace("\\", "\\\\") or " "


def _font(text: str, size: int, color: str) -> str:
    return f'<FONT POINT-SIZE="{size}" COLOR="{color}">{_text(text)}</FONT>'


def _opening(frame: Frame) -> str:
    style = "rounded,filled,dashed" if frame.is_body else "rounded,filled"
    return (
        f"subgraph cluster_{frame.number} {{ graph [label=<<B>{_text(frame.name)}</B>> labeljust=l"
        f' fontsize=12 fontcolor="{_FAINT}" style="{style}" color="#b8c2cc"'
        f' fillcolor="{_FRAME_FILLS[frame.depth % 2]}"]'
    )


def _box(box: Box) -> str:
    if box.steps:
        steps = [*box.steps, (box.title, ", ".join(box.lines))]
        rows = [
            f"<B>{_text(title)}</B>" + (_font(f"  {detail}", 10, _FAINT) if detail else "")
            for title, detail in steps
        ]
    else:
        rows = [f"<B>{_text(box.title)}</B>", *(_font(line, 10, _FAINT) for line in box.lines)]
    rows += [_font(line, 10, _LOST) for line in box.warnings]
    marked = f' color="{_LOST}" penwidth=2' if box.warnings else ""
    return f"box_{box.number} [label=<{'<BR/>'.join(rows)}> {_BOXES[box.kind]}{marked}]"


def _arrow(arrow: Arrow) -> str:
    rows = [""]
    for piece in re.split("(?<=,) ", arrow.label):
        if rows[-1] and len(rows[-1]) + len(piece) > 40:
            rows.append("")
        rows[-1] += f" {piece}"
    label = f"label=<{'<BR/>'.join(_text(row, 80) for row in rows[:8])}> " if arrow.label else ""
    return f"box_{arrow.source.number} -> box_{arrow.target.number} [{label}{_ARROWS[arrow.kind]}]"


def with_tooltips(svg: str, scene: Scene) -> str:
    """Graphviz titles each part with its identifier. A box's whole name is of more use.

    Its own `tooltip` attribute is no way to do that: it passes entities through unescaped.
    """

    def replace(match: re.Match[str]) -> str:
        if match[1] is None:
            return ""
        lines = scene.boxes[int(match[1])].tooltip
        return "<title>" + html.escape("\n".join(map(printable, lines))) + "</title>"

    return re.sub(r"<title>(?:box_(\d+)|[^<]*)</title>", replace, svg)
