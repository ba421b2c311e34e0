// The parts of finding a target that need the DOM: CSS selectors, and the record around a text.

const MAX_CSS_MATCHES = 200;

/** @param {string} selector */
function isSelector(selector) {
  try {
    document.createDocumentFragment().querySelector(selector);
    return true;
  } catch {
    return false;
  }
}

/** @param {string} selector @returns {number[]} */
function matchSelector(selector) {
  if (!isSelector(selector)) throw new Obstacle(`css=${selector} is not a valid CSS selector`);
  const matches = [...rootsUnder(document)].flatMap(root => [...root.querySelectorAll(selector)]);
  const visible = matches.values().filter(element => isShown(element) && isSeen(element)).take(MAX_CSS_MATCHES).toArray();
  // A file input is nearly always hidden, and takes files all the same.
  return (visible.length ? visible : matches.filter(element => matchesSelector(element, 'input[type=file i]')).slice(0, MAX_CSS_MATCHES)).map(idOf);
}

/** The child of `box` that holds `inner`. @param {Element} box @param {Element} inner */
const branchTo = (box, inner) => closestInTree(inner, element => parentOf(element) === box);

/**
 * Whether a candidate is in a neighbour of the anchor's card: a box like it, with its own text where the anchor's is.
 * @param {Element} anchor
 * @param {Element} candidate
 * @param {Element} box holds both
 */
function isInAnotherCard(anchor, candidate, box) {
  const [own, other] = [branchTo(box, anchor), branchTo(box, candidate)];
  if (!own || !other || other === candidate || !isAlike(own, other) || matchesSelector(own, 'td, th, [role$=cell i]')) return false;
  if (own === anchor) return [...builtin(other, 'childNodes')].some(node => isText(node) && node.data.trim());
  /** @type {(outer: Element, counterpart: Element) => boolean} */
  const mirrors = (outer, counterpart) => {
    if (outer === anchor) return !isInside(candidate, counterpart) && !isInside(counterpart, candidate);
    const next = /** @type {Element} */ (branchTo(outer, anchor));
    return renderedChildren(counterpart).filter(isElement).some(child => isAlike(next, child) && mirrors(next, child));
  };
  return mirrors(own, other);
}

const HEADINGS = 'h1, h2, h3, h4, h5, h6';

/** Whether no heading of the same or a higher level comes between the two. @param {Element} heading @param {Element} candidate @param {Element} box */
function isUnderHeading(heading, candidate, box) {
  const precedes = (/** @type {Node} */ a, /** @type {Node} */ b) => Boolean(Node.prototype.compareDocumentPosition.call(a, b) & Node.DOCUMENT_POSITION_FOLLOWING);
  const rivals = selectAll(box, HEADINGS).filter(other => other !== heading && tagOf(other) <= tagOf(heading) && isShown(other));
  return !rivals.length || precedes(heading, candidate) && !rivals.some(other => precedes(heading, other) && precedes(other, candidate));
}

/**
 * The candidates that are inside an anchor, or else nearest to it within its row, card, dialog or section.
 * @param {{id: number, isScope: boolean}[]} anchors A scope is a container that the agent named, beyond which nothing counts.
 * @param {number[]} candidateIds
 */
function narrowToAnchors(anchors, candidateIds) {
  /** @type {Map<Element, {id: number, element: Element}[]>} The candidates that each element holds. */
  const held = new Map();
  for (const id of candidateIds.filter(id => nodeOf(id))) {
    const element = elementFor(attached(id));
    for (let box = /** @type {Element | null} */ (element); box; box = parentOf(box)) held.set(box, held.get(box) ?? []).get(box)?.push({id, element});
  }
  const found = anchors.flatMap(({id, isScope}) => {
    const anchor = elementFor(attached(id));
    const heading = elementPrototype.closest.call(anchor, HEADINGS);
    const box = isScope ? anchor : closestInTree(anchor, outer => held.has(outer) || matchesSelector(outer, RECORDS));
    if (!box || !isScope && !heading && (box === document.body || box.querySelector('main'))) return [];
    const inside = (held.get(box) ?? []).filter(({element}) => isInside(element, anchor) || !isInAnotherCard(anchor, element, box) && (!heading || isUnderHeading(heading, element, box)));
    return inside.length ? {box, inside} : [];
  });
  const tightest = found.filter(({box}) => !found.some(other => other.box !== box && isInside(other.box, box)));
  return [...new Set(tightest.flatMap(({inside}) => inside.map(({id}) => id)))];
}

/** The id of the row, card, dialog or section around a line. @param {number} id */
function recordOf(id) {
  const element = elementFor(attached(id));
  if (matchesSelector(element, RECORDS)) return idOf(element);
  return idOf(recordAround(element) ?? closestInTree(element, outer => outer.textContent.trim() !== element.textContent.trim()) ?? element);
}

/** Tells one of several matches from the others. @param {number} id */
function describeInContext(id) {
  const element = elementFor(attached(id));
  const around = recordAround(element) ?? closestInTree(parentOf(element), outer => rowText(outer) !== rowText(element));
  return describe(element) + (around && around !== document.body ? ` in ${JSON.stringify(truncate(rowText(around), 60).toWellFormed())}` : '');
}

/** The lines of the last capture that are at least partly on the screen. @returns {Promise<number[]>} */
async function idsInViewport() {
  const area = visibleArea();
  const isInArea = (/** @type {DOMRect} */ box) => box.bottom > area.top && box.top < area.bottom && box.right > area.left && box.left < area.right;
  const near = lastCapturedNodes().filter(([, node]) => node !== document && boxesOf(node).some(isInArea));
  const elements = new Set(near.map(([, node]) => elementFor(node)));
  /** @type {IntersectionObserverEntry[]} An observer also knows what scrollers and outer frames cut off. */
  let entries = [];
  const observer = new IntersectionObserver(all => entries = entries.concat(all));
  elements.forEach(element => observer.observe(element));
  await nextFrame();
  await nextFrame();
  observer.disconnect();
  const cutOff = new Set(entries.filter(({isIntersecting, boundingClientRect}) => !isIntersecting && boundingClientRect.width).map(({target}) => target));
  return near.filter(([, node]) => !cutOff.has(elementFor(node))).map(([id]) => id);
}

/** The boxes of the lines that nothing hides, relative to the page, or in a frame to its viewport. @param {number[]} ids */
function placeLines(ids) {
  const [left, top] = window === window.top ? [scrollX, scrollY] : [0, 0];
  return ids.flatMap(id => {
    const node = nodeOf(id);
    const [box] = node ? boxesOf(node) : [];
    if (!node || !box) return [];
    const points = pointsOn(node);
    // Outside the viewport, which a picture of the whole page shows, there is no hit test.
    const isHidden = points.length ? !points.some(point => countsAsHit(elementAt(point), elementFor(node)) || isInside(elementFor(node), elementAt(point) ?? elementFor(node)) && matchesSelector(elementFor(node), ':disabled')) : window !== window.top;
    return isHidden ? [] : {id, x: box.x + left, y: box.y + top, width: box.width, height: box.height};
  });
}

expose({
  placeLines,
  dialogWithoutRole: () => boxesOverBackdrop().filter(box => box.textContent.trim()).map(idOf),
  matchSelector: reportingObstacles(matchSelector),
  narrowToAnchors: reportingObstacles(narrowToAnchors),
  recordOf: reportingObstacles(recordOf),
  describeInContext: reportingObstacles(describeInContext),
  idsInViewport,
  isSelector,
});
