/** Where a frame's content starts in this document's viewport. @param {Element} frame */
function frameOrigin(frame) {
  const box = frame.getBoundingClientRect();
  const style = getComputedStyle(frame);
  const scale = frame instanceof HTMLElement && frame.offsetWidth ? box.width / frame.offsetWidth : 1;
  return {
    x: box.left + (frame.clientLeft + parseFloat(style.paddingLeft)) * scale,
    y: box.top + (frame.clientTop + parseFloat(style.paddingTop)) * scale,
    scale,
  };
}

/** @param {Element} frame @param {Point} inner @returns {Point} */
function outerPoint(frame, inner) {
  const {x, y, scale} = frameOrigin(frame);
  return {x: x + inner.x * scale, y: y + inner.y * scale};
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
  const origin = frameOrigin(frame);
  return {...origin, ...onScreen(origin)};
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
