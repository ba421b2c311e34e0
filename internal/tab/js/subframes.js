/** How an element's own CSS scales, rotates and skews it, as seen from the front. @param {Element} element */
function linearTransformOf(element) {
  const {rotate, scale, transform, zoom} = styleOf(element);
  const axis = rotate.split(' ').slice(0, -1);
  const rotation = axis.length === 3 ? `rotate3d(${rotate.replaceAll(' ', ',')})` : `rotate${axis.join('')}(${rotate.split(' ').at(-1)})`;
  const steps = [`scale(${zoom})`, rotate === 'none' ? '' : rotation, scale === 'none' ? '' : `scale(${scale.split(' ').slice(0, 2)})`, transform === 'none' ? '' : transform];
  const {a, b, c, d} = new DOMMatrix(steps.join(' '));
  return new DOMMatrix([a, b, c, d, 0, 0]);
}

/** Converts a point in a frame to this document's viewport. @param {Element} frame @param {Point} inner @returns {Point} */
function outerPoint(frame, inner) {
  const matrix = new DOMMatrix();
  for (let element = /** @type {Element | null} */ (frame); element; element = parentOf(element)) matrix.preMultiplySelf(linearTransformOf(element));
  // Whatever the transform, the frame's centre is the centre of its bounding box.
  const box = frame.getBoundingClientRect();
  const {paddingLeft, paddingTop} = styleOf(frame);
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

expose({pointThroughFrame: reportingObstacles(pointThroughFrame), revealInFrame: reportingObstacles(revealInFrame)});
