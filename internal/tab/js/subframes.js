/** How an element's own CSS scales, rotates and skews it, as seen from the front. @param {Element} element */
function linearTransformOf(element) {
  const {rotate, scale, transform, zoom} = styleOf(element);
  const axis = rotate.split(' ').slice(0, -1);
  const rotation = axis.length === 3 ? `rotate3d(${rotate.replaceAll(' ', ',')})` : `rotate${axis.join('')}(${rotate.split(' ').at(-1)})`;
  const steps = [`scale(${zoom})`, rotate === 'none' ? '' : rotation, scale === 'none' ? '' : `scale(${scale.split(' ').slice(0, 2)})`, transform === 'none' ? '' : transform];
  const {a, b, c, d} = new DOMMatrix(steps.join(' '));
  return new DOMMatrix([a, b, c, d, 0, 0]);
}

/** @type {WeakMap<Element, number[]>} The corners of each frame in perspective, clockwise from the top left, as fractions of its bounding box. */
const perspectiveCorners = new WeakMap();

/** Whether a frame is drawn in perspective. Only Chrome knows its corners then, and Go passes them to setCorners. @param {Element} frame */
function isInPerspective(frame) {
  perspectiveCorners.delete(frame);
  return closestInTree(frame, element => {
    const {perspective, transform} = styleOf(element);
    return perspective !== 'none' || transform.startsWith('matrix3d');
  }) !== null;
}

/** @param {Element} frame @param {{border: number[], content: number[]}} quads Each is x and y of four corners. */
function setCorners(frame, {border, content}) {
  const spans = [0, 1].map(axis => border.filter((_, i) => i % 2 === axis)).map(values => [Math.min(...values), Math.max(...values)]);
  perspectiveCorners.set(frame, content.map((value, i) => (value - spans[i % 2][0]) / (spans[i % 2][1] - spans[i % 2][0])));
}

/** The projective map from the unit square to four corners. @param {number[]} corners @param {number} u @param {number} v @returns {Point} */
function project([x0, y0, x1, y1, x2, y2, x3, y3], u, v) {
  const [sumX, sumY] = [x0 - x1 + x2 - x3, y0 - y1 + y2 - y3];
  const determinant = (x1 - x2) * (y3 - y2) - (x3 - x2) * (y1 - y2);
  const g = (sumX * (y3 - y2) - (x3 - x2) * sumY) / determinant;
  const h = ((x1 - x2) * sumY - sumX * (y1 - y2)) / determinant;
  const along = (/** @type {number} */ origin, /** @type {number} */ right, /** @type {number} */ down) =>
    (origin + u * (right * (g + 1) - origin) + v * (down * (h + 1) - origin)) / (g * u + h * v + 1);
  return {x: along(x0, x1, x3), y: along(y0, y1, y3)};
}

/** Converts a point in a frame to this document's viewport. @param {Element} frame @param {Point} inner @returns {Point} */
function outerPoint(frame, inner) {
  const corners = perspectiveCorners.get(frame);
  const box = frame.getBoundingClientRect();
  const {paddingLeft, paddingTop, paddingRight, paddingBottom} = styleOf(frame);
  if (corners) {
    const [width, height] = [frame.clientWidth - parseFloat(paddingLeft) - parseFloat(paddingRight), frame.clientHeight - parseFloat(paddingTop) - parseFloat(paddingBottom)];
    const {x, y} = project(corners, inner.x / width, inner.y / height);
    return {x: box.left + x * box.width, y: box.top + y * box.height};
  }
  const matrix = new DOMMatrix();
  for (let element = /** @type {Element | null} */ (frame); element; element = parentOf(element)) matrix.preMultiplySelf(linearTransformOf(element));
  // Without perspective, the frame's centre is the centre of its bounding box.
  const {offsetWidth = box.width, offsetHeight = box.height} = /** @type {Partial<HTMLElement>} */ (frame);
  const fromCentre = matrix.transformPoint({
    x: inner.x + frame.clientLeft + parseFloat(paddingLeft) - offsetWidth / 2,
    y: inner.y + frame.clientTop + parseFloat(paddingTop) - offsetHeight / 2,
  });
  return {x: box.left + box.width / 2 + fromCentre.x, y: box.top + box.height / 2 + fromCentre.y};
}

/** Scrolls until a point in the frame is visible, and returns the frame's origin. @param {Element} frame @param {Point} inner */
function revealInFrame(frame, inner) {
  const shows = () => {
    const {x, y} = outerPoint(frame, inner);
    const {left, top, right, bottom} = visibleArea();
    return x >= left && x < right && y >= top && y < bottom && elementAt({x, y}) === frame;
  };
  if (!shows()) frame.scrollIntoView({block: 'center', inline: 'center', behavior: 'instant'});
  if (!shows()) {
    const {x, y} = outerPoint(frame, inner);
    window.scrollBy({left: x - innerWidth / 2, top: y - innerHeight / 2, behavior: 'instant'});
  }
  const [origin, right] = [outerPoint(frame, {x: 0, y: 0}), outerPoint(frame, {x: 1, y: 0})];
  return {...onScreen(origin), scale: Math.hypot(right.x - origin.x, right.y - origin.y)};
}

/** Converts a point in a frame to this document's coordinates, and hit-tests it. @param {Element} frame @param {Point} inner */
function pointThroughFrame(frame, inner) {
  revealInFrame(frame, inner);
  const point = outerPoint(frame, inner);
  const hit = elementAt(point);
  if (hit === frame) return onScreen(point);
  throw new Obstacle(hit ? `the element's frame is covered by ${describe(hit)}. Close or move that first` : "the element's frame is outside the viewport");
}

expose({isInPerspective, setCorners, pointThroughFrame: reportingObstacles(pointThroughFrame), revealInFrame: reportingObstacles(revealInFrame)});
