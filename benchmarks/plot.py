"""Draws evidence recall against the number of items, as SVG."""

COLOURS = ("#1d4ed8", "#b45309", "#047857")
LEFT, BOTTOM, WIDTH, HEIGHT = 60, 300, 540, 280


def recall_curves(curves: dict[str, list[float]]) -> str:
    """Each curve gives recall at 1, 2, 3 and so on."""
    deepest = max(map(len, curves.values()))

    def x(depth: int) -> float:
        return round(LEFT + WIDTH * depth / deepest, 1)

    def y(share: float) -> float:
        return round(BOTTOM - HEIGHT * share, 1)

    parts = ['<rect width="100%" height="100%" fill="white"/>']
    for share in (0, 0.2, 0.4, 0.6, 0.8, 1):
        parts.append(f'<path d="M{LEFT} {y(share)}h{WIDTH}" stroke="#ddd"/>')
        parts.append(f'<text x="{LEFT - 8}" y="{y(share) + 4}" text-anchor="end">{share:.1f}</text>')
    for depth in (1, *range(10, deepest + 1, 10)):
        parts.append(f'<text x="{x(depth)}" y="{BOTTOM + 18}" text-anchor="middle">{depth}</text>')
    parts.append(f'<text x="{LEFT + WIDTH / 2}" y="{BOTTOM + 38}" text-anchor="middle">Items returned</text>')
    parts.append(f'<text transform="translate(18 {y(0.5)}) rotate(-90)" text-anchor="middle">Evidence recall</text>')
    for place, ((name, curve), colour) in enumerate(zip(curves.items(), COLOURS, strict=False)):
        points = " ".join(f"{x(depth)},{y(share)}" for depth, share in enumerate(curve, 1))
        parts.append(f'<polyline points="{points}" fill="none" stroke="{colour}" stroke-width="2.5"/>')
        parts.append(f'<text x="{LEFT + WIDTH - 100}" y="{y(0.35) + 20 * place}" fill="{colour}">━ {name}</text>')
    head = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 620 350" width="620" font-family="sans-serif" font-size="13">'
    return "\n".join([head, *parts, "</svg>\n"])
