/* exported reachablePoint, elementAt, onScreen, visibleArea, pointsOn, boxesOf, untilAtRest, releasePointer */

/** @typedef {{x: number, y: number}} Point */

/** Where to hit-test a box on each axis, as fractions of its size, centre first. */
const POINTER_SPOTS = [0.5, 0.2, 0.8, 0.04, 0.96];

/** @type {ScrollIntoViewOptions[]} One alignment may leave a node under a sticky header, another under a sticky column. */
const ALIGNMENTS = [
  {block: 'center', inline: 'center'}, {block: 'end', inline: 'center'}, {block: 'start', inline: 'center'},
  {block: 'center', inline: 'end'}, {block: 'center', inline: 'start'}, {block: 'end', inline: 'end'},
];

/** The visual viewport. With mobile emulation, a wide page's layout viewport is larger than the screen. */
function visibleArea() {
  const view = window === top ? visualViewport : null;
  return view ? new DOMRect(view.offsetLeft, view.offsetTop, view.width, view.height) : new DOMRect(0, 0, innerWidth, innerHeight);
}

/** Converts a point to the visual viewport coordinates that input and screenshots use. @param {Point} point @returns {Point} */
function onScreen({x, y}) {
  const area = visibleArea();
  return {x: x - area.x, y: y - area.y};
}

/** The innermost element at this point, looking through shadow roots. @param {Point} point */
function elementAt({x, y}) {
  let hit = document.elementFromPoint(x, y);
  for (let inner; hit && (inner = shadowOf(hit)?.elementFromPoint(x, y)) && inner !== hit;) hit = inner;
  return hit;
}

/** @param {Node} node @returns {DOMRect[]} */
function boxesOf(node) {
  let boxes = node instanceof Element ? [...node.getClientRects()] : [];
  if (!boxes.some(box => box.width && box.height)) { // text, or an element whose only boxes are its children's
    const range = new Range();
    range.selectNodeContents(node);
    boxes = [...range.getClientRects()];
  }
  return boxes.filter(box => box.width >= 1 && box.height >= 1).slice(0, 8);
}

/** Typing into a date starts at the part that was clicked, and the field's middle is the year. @param {Node} node @returns {DOMRect[]} */
function firstSegment(node) {
  if (!(node instanceof HTMLInputElement) || !/^(date|time|month|week)/.test(node.type)) return [];
  const {paddingLeft, fontSize, direction} = styleOf(node);
  return direction === 'rtl' ? [] : boxesOf(node).map(({x, y, height}) => new DOMRect(x + node.clientLeft + parseFloat(paddingLeft), y, parseFloat(fontSize), height));
}

/** @param {Node} node @returns {Point[]} */
function pointsOn(node) {
  const boxes = node instanceof HTMLAreaElement ? areaBoxes(node) : [...firstSegment(node), ...boxesOf(node)];
  const area = visibleArea();
  return boxes.flatMap(box => {
    const [left, top] = [Math.max(box.left, area.left), Math.max(box.top, area.top)];
    const [width, height] = [Math.min(box.right, area.right) - left, Math.min(box.bottom, area.bottom) - top];
    return width < 1 || height < 1 ? [] : POINTER_SPOTS.flatMap(fy => POINTER_SPOTS.map(fx => ({x: left + width * fx, y: top + height * fy})));
  });
}

/** @param {HTMLAreaElement} area */
function imageOf(area) {
  return document.querySelector(`img[usemap="#${CSS.escape(area.closest('map')?.name ?? '')}"]`);
}

/** @param {HTMLAreaElement} area @returns {DOMRect[]} */
function areaBoxes(area) {
  const image = imageOf(area)?.getBoundingClientRect();
  if (!image || !area.coords) return image ? [image] : [];
  const coords = area.coords.split(/[\s,]+/).map(Number);
  const corners = area.shape === 'circle' ? [coords[0] - 1, coords[1] - 1, coords[0] + 1, coords[1] + 1] : coords;
  const [xs, ys] = [0, 1].map(axis => corners.filter((_, i) => i % 2 === axis));
  const [left, top] = [Math.min(...xs), Math.min(...ys)];
  return [new DOMRect(image.left + left, image.top + top, Math.max(...xs) - left, Math.max(...ys) - top)];
}

let scrollsIntoView = 0;

/** @param {Node} node */
function bringIntoView(node, alignment = ALIGNMENTS[0]) {
  scrollsIntoView++;
  const element = node instanceof HTMLAreaElement && imageOf(node) || elementFor(node);
  element.scrollIntoView({...alignment, behavior: 'instant'});
  const [box] = boxesOf(node);
  if (box && (box.bottom <= 0 || box.top >= innerHeight)) { // text, far down a tall element
    window.scrollBy({top: box.top - innerHeight / 2, behavior: 'instant'});
  }
}

/**
 * Finds a point at which a hit test reaches the node, scrolling if necessary.
 * @param {Node} node
 * @param {boolean} [forPress] Avoid the other controls inside the node, which would take the press.
 * @returns {Point}
 */
function reachablePoint(node, forPress = false) {
  const target = elementFor(node);
  const labels = 'labels' in target && target.labels instanceof NodeList ? [...target.labels] : [];
  /** @type {Element | null} */
  let cover = null;
  /** @type {Element | null} */
  let inner = null;
  for (const surface of [node, ...labels]) {
    for (const alignment of [null, ...ALIGNMENTS]) {
      if (alignment) bringIntoView(surface, alignment);
      for (const point of pointsOn(surface)) {
        const hit = elementAt(point);
        if (countsAsHit(hit, target)) {
          const other = forPress ? otherControlAt(hit, target) : null;
          if (!other) return onScreen(point);
          inner ??= other;
        } else if (!isInside(target, hit ?? target) || hit && matchesSelector(hit, 'dialog, html:has(dialog:modal)')) cover = hit;
      }
    }
  }
  if (inner) throw new Obstacle(`a click on ${describe(node)} would press a control inside it, such as ${describe(inner)}. Click the control that you mean`);
  if (!isShown(target) || !boxesOf(node).length) throw new Obstacle(`${describe(node)} is not visible`, {transient: true});
  const modal = document.querySelector('dialog:modal');
  if (modal && !isInside(target, modal)) cover = modal;
  if (cover) throw new Obstacle(`${describe(node)} is covered by ${describe(cover)}. Close or move that first`, {transient: true});
  if (!pointsOn(node).length) throw new Obstacle(`${describe(node)} is outside the viewport, and scrolling does not bring it in`, {transient: true});
  throw new Obstacle(`${describe(node)} takes no pointer events: it is clipped, inert or has pointer-events: none`, {transient: true});
}

/** @typedef {{x: Length, y: Length}} Position From an element's top left corner. */
/** @typedef {{value: number, isPercent: boolean}} Length */

/** @param {Node} node @param {Position} position @returns {Point} */
function pointIn(node, {x, y}) {
  const box = node instanceof Element ? node.getBoundingClientRect() : boxesOf(node)[0] ?? new DOMRect();
  const along = (/** @type {Length} */ {value, isPercent}, /** @type {number} */ size) => {
    const pixels = isPercent ? value / 100 * size : value;
    if (pixels < 0 || pixels > size) throw new Obstacle(`the position is outside ${describe(node)}, which is ${Math.round(box.width)}x${Math.round(box.height)}`);
    return Math.min(pixels, size - 0.5);
  };
  return {x: box.left + along(x, box.width), y: box.top + along(y, box.height)};
}

/** Scrolls each box around a node until a position in the node is in its middle. @param {Node} node @param {Position} position */
function centrePosition(node, position) {
  for (let box = parentOf(elementFor(node)); box; box = parentOf(box)) {
    const [{x, y}, area] = [pointIn(node, position), box === document.scrollingElement ? visibleArea() : box.getBoundingClientRect()];
    box.scrollBy({left: x - area.left - area.width / 2, top: y - area.top - area.height / 2, behavior: 'instant'});
  }
}

/** @param {Node} node @param {Position} position @returns {Point} */
function reachablePosition(node, position) {
  const reaches = () => countsAsHit(elementAt(pointIn(node, position)), elementFor(node));
  if (!boxesOf(node).length) throw new Obstacle(`${describe(node)} is not visible`, {transient: true});
  if (!reaches()) centrePosition(node, position);
  if (reaches()) return onScreen(pointIn(node, position));
  const hit = elementAt(pointIn(node, position));
  throw new Obstacle(`that position in ${describe(node)} is ${hit ? `covered by ${describe(hit)}` : 'outside the viewport'}. Choose another`, {transient: true});
}

/** Waits, for a second at most, until no animation moves the element. @param {Element} element */
async function untilStill(element) {
  const moving = () => document.getAnimations().some(({playState, effect}) =>
    playState === 'running' && effect instanceof KeyframeEffect && effect.target && isInside(element, effect.target));
  const place = () => JSON.stringify(element.getBoundingClientRect());
  for (let before, deadline = performance.now() + 1000; moving() && before !== place() && performance.now() < deadline;) {
    before = place();
    await nextFrame();
    await nextFrame(); // an animation's first frame shows no movement yet
  }
}

/** Waits, for a second at most, until a script has stopped moving the element, as it does to put back a refused drop. @param {Element} element */
async function untilAtRest(element) {
  const FRAMES = 3;
  const place = () => JSON.stringify(element.getBoundingClientRect());
  for (let still = 0, deadline = performance.now() + 1000; still < FRAMES && performance.now() < deadline;) {
    const before = place();
    await nextFrame();
    still = place() === before ? still + 1 : 0;
  }
}

/** While the pointer is locked, all its events go to the element that locked it. */
function releasePointer() {
  document.exitPointerLock();
  return Promise.race([pause(1000), new Promise(resolve => document.addEventListener('pointerlockchange', resolve, {once: true}))]);
}

/**
 * Returns the point at which to act on an element, and starts watching for the action's effects.
 * @param {{id: number, purpose: 'click' | 'hover' | 'drag' | 'drop', position: Position | null}} request
 * @returns {Promise<Point & {element: string, selected?: boolean}>}
 */
async function actionPoint({id, purpose, position}) {
  const element = elementFor(attached(id));
  if (purpose === 'click' && element instanceof HTMLOptionElement && element.closest('select') && !isDrawnInPage(element)) {
    await clickOption(element);
    return {x: 0, y: 0, element: describe(element), selected: true};
  }
  if (purpose === 'click') requireFillsKept();
  if (document.pointerLockElement && document.pointerLockElement !== element) await releasePointer();
  await untilStill(element);
  const scrollsBefore = scrollsIntoView;
  const point = await withRetry(() => {
    if (purpose === 'click') requireEnabled(elementFor(attached(id)));
    return position ? reachablePosition(attached(id), position) : reachablePoint(attached(id), purpose === 'click');
  });
  const watch = watchPage();
  watch.expectPointer();
  // A virtualised list reuses its rows as we scroll it.
  const mayBeReused = scrollsIntoView !== scrollsBefore && nameIfUnchanged(id) !== null;
  if (purpose === 'click') watch.guardClick(element, () => mayBeReused && nameIfUnchanged(id) === null);
  else watch.expectInput('pointermove', element);
  if (purpose === 'click') expectToggling(watch, element);
  if (purpose === 'hover') watch.compareShown();
  if (purpose === 'drag') watch.expectDrag(element);
  return {...point, element: describe(element)};
}

/** Scrolls to a node and returns its box in this frame's viewport. @param {number} id */
function boxInView(id) {
  const node = attached(id);
  if (!boxesOf(node).length) throw new Obstacle(`${describe(node)} is not visible`);
  const element = elementFor(node);
  element.scrollIntoView({block: 'nearest', inline: 'nearest', behavior: 'instant'});
  const box = node === element && element.getClientRects().length ? element.getBoundingClientRect() : boxesOf(node)[0];
  return {...onScreen(box), width: box.width, height: box.height};
}

/** Returns a drop point without a hit test where possible, since the dragged element may cover it. @param {number} id @returns {Point} */
function dropPoint(id) {
  const node = attached(id);
  if (!pointsOn(node).length) bringIntoView(node);
  return pointsOn(node).map(onScreen)[0] ?? reachablePoint(node);
}

/** @param {number} id @param {Position[] | null} path @returns {Point[]} */
function dropPoints(id, path) {
  if (!path?.length) return [dropPoint(id)];
  const node = attached(id);
  if (path.some(position => !elementAt(pointIn(node, position)))) centrePosition(node, path[path.length - 1]);
  return path.map(position => onScreen(pointIn(node, position)));
}

/** Describes the element at a point, and starts watching for the action's effects. @param {Point} point */
function describePoint(point) {
  const {x, y, width, height} = visibleArea();
  const hit = point.x < width && point.y < height && elementAt({x: x + point.x, y: y + point.y});
  if (!hit) throw new Obstacle(`(${point.x}, ${point.y}) is outside the viewport, which is ${Math.round(width)}x${Math.round(height)}`);
  watchPage().expectClick(hit);
  return describe(hit);
}

expose({
  actionPoint: reportingObstacles(actionPoint),
  describePoint: reportingObstacles(describePoint),
  boxInView: reportingObstacles(boxInView),
  dropPoint: reportingObstacles(dropPoint),
  dropPoints: reportingObstacles(dropPoints),
  pixelRatio: () => devicePixelRatio,
});
