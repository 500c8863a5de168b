// Turns pen strokes into the 8x8 image that the model was trained on.

/** @typedef {{x: number, y: number}} Point */

export const SIDE = 8;
const SUBPIXELS = 3;
/** The training digits are centred, and about this large in a square from -1 to 1. */
const HALF_HEIGHT = 0.8;
const HALF_WIDTH = 0.55;
const PEN_RADIUS = 0.175;

/**
 * The image, from 0 (paper) to 1 (ink). Where the digit was drawn, and how large, does not matter.
 * @param {Point[][]} strokes
 * @returns {Float32Array}
 */
export function pixelsOf(strokes) {
  const [xs, ys] = [strokes.flat().map(({ x }) => x), strokes.flat().map(({ y }) => y)];
  const [left, right, top, bottom] = [
    Math.min(...xs),
    Math.max(...xs),
    Math.min(...ys),
    Math.max(...ys),
  ];
  const scaleY = (2 * HALF_HEIGHT) / Math.max(bottom - top, (right - left) / 2, 1);
  const scaleX = Math.min(scaleY, (2 * HALF_WIDTH) / Math.max(right - left, 1));
  const lines = strokes.flatMap((stroke) => {
    const points = stroke.map(({ x, y }) => ({
      x: (x - (left + right) / 2) * scaleX,
      y: (y - (top + bottom) / 2) * scaleY,
    }));
    return points.map((point, at) => [points[at - 1] ?? point, point]);
  });

  const pixels = new Float32Array(SIDE * SIDE);
  const count = SIDE * SUBPIXELS;
  for (let row = 0; row < count; row++) {
    for (let column = 0; column < count; column++) {
      const point = { x: (2 * column + 1) / count - 1, y: (2 * row + 1) / count - 1 };
      if (lines.some(([from, to]) => distance(point, from, to) < PEN_RADIUS)) {
        pixels[Math.floor(row / SUBPIXELS) * SIDE + Math.floor(column / SUBPIXELS)] +=
          SUBPIXELS ** -2;
      }
    }
  }
  return pixels;
}

/**
 * @param {Point} point
 * @param {Point} from
 * @param {Point} to
 * @returns {number} How far the point is from the line between the others.
 */
function distance(point, from, to) {
  const [dx, dy, px, py] = [to.x - from.x, to.y - from.y, point.x - from.x, point.y - from.y];
  const along = Math.min(1, Math.max(0, (px * dx + py * dy) / (dx * dx + dy * dy) || 0));
  return Math.hypot(px - along * dx, py - along * dy);
}
