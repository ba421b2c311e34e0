// Shows what a scroller hides, for the time of a screenshot.
// Its box and those around it grow through animations, which leave the DOM alone and end by themselves.

/** The most that a scroller grows, in px. A list that draws only the rows in view would otherwise draw them all. */
const MAX_UNFOLDED = 16000;
/** How long a page stays unfolded if nobody folds it, in ms. */
const UNFOLD_DURATION = 60000;

const UNFOLD_AXES = /** @type {const} */ ([
  {vertical: true, size: 'height', least: 'minHeight', client: 'clientHeight', content: 'scrollHeight', start: 'top', end: 'bottom'},
  {vertical: false, size: 'width', least: 'minWidth', client: 'clientWidth', content: 'scrollWidth', start: 'left', end: 'right'},
]);
/** @typedef {typeof UNFOLD_AXES[number]} Axis */

/**
 * What has been done to the page.
 * @typedef {object} Unfolding
 * @property {Animation[]} animations
 * @property {Map<Element, ScrollToOptions>} positions
 * @property {Map<Element, number>} heights Of the scrollers, before they grew.
 */

/** @type {Unfolding} */
let unfolding = {animations: [], positions: new Map(), heights: new Map()};

/** @param {Element | null} element @returns {Element[]} The element, then those around it. */
const selfAndAncestors = element => element ? [element, ...selfAndAncestors(parentOf(element))] : [];

/** @param {Element} element @param {Axis} axis */
function isInnerScroller(element, axis) {
  const scrollsViewport = element === document.documentElement || element === document.body && styleOf(document.documentElement).overflow === 'visible';
  return !scrollsViewport && canScroll(element, axis.vertical);
}

/** @param {Element} element @param {Keyframe} style */
function holdStyle(element, style) {
  unfolding.animations.push(elementPrototype.animate.call(element, [style, style], UNFOLD_DURATION));
}

/** @param {Element} scroller @param {Axis} axis @param {number} wanted */
function growScroller(scroller, axis, wanted) {
  const boxes = selfAndAncestors(scroller);
  const sizes = boxes.map(box => parseFloat(styleOf(box)[axis.size]));
  sizes.push(Math.max(sizes.pop() ?? 0, visibleArea()[axis.size])); // the root has no size if all in it is fixed
  if (axis.vertical) unfolding.heights.set(scroller, scroller.clientHeight);
  for (const box of boxes) {
    if (!unfolding.positions.has(box)) unfolding.positions.set(box, {left: box.scrollLeft, top: box.scrollTop});
  }
  boxes.forEach((box, i) => {
    if (sizes[i] >= 0) holdStyle(box, {[axis.least]: `${sizes[i] + Math.min(Math.ceil(wanted), MAX_UNFOLDED)}px`});
  });
  scroller.scrollTo({[axis.start]: 0, behavior: 'instant'}); // if it is still too small, it is the end that is missing
}

/** A centred dialog grows past the page's top, where no picture reaches. @param {Element} element */
function keepOnPage(element) {
  const fixed = closestInTree(element, box => styleOf(box).position === 'fixed');
  const {left, top} = element.getBoundingClientRect();
  if (!fixed || left >= 0 && top >= 0) return;
  const shift = {translate: `${Math.max(-left, 0)}px ${Math.max(-top, 0)}px`};
  unfolding.animations.push(elementPrototype.animate.call(fixed, [shift, shift], {duration: UNFOLD_DURATION, composite: 'add'}));
}

/** Lets the page react to the new sizes, and names the scrollers that it has left partly blank. */
async function afterUnfolding() {
  if (!unfolding.animations.length) return [];
  await nextFrame();
  await nextFrame();
  return [...unfolding.heights].flatMap(([scroller, height]) => {
    const blank = Math.round(blankHeight(scroller));
    return blank > height ? [`any rows in ${blank} blank px of ${describe(scroller)}, which may draw only those that are scrolled into view`] : [];
  });
}

/** The room above the first and below the last item of a long list. @param {Element} scroller */
function blankHeight(scroller) {
  const items = selectAll(scroller, '*').filter(e => !e.firstElementChild && (e.textContent?.trim() || matchesSelector(e, 'img, canvas, video, iframe')));
  if (items.length < 5 || items.length > 5000) return 0;
  const boxes = items.map(item => item.getBoundingClientRect()).filter(box => box.height);
  const drawn = Math.max(...boxes.map(box => box.bottom)) - Math.min(...boxes.map(box => box.top));
  return boxes.length ? scroller.clientHeight - drawn : 0;
}

/** @param {Element} scroller @returns {string[]} */
function hiddenInside(scroller) {
  return UNFOLD_AXES.filter(axis => isInnerScroller(scroller, axis)).map(axis =>
    `${scroller[axis.content] - scroller[axis.client]} px of the ${axis.size} of what scrolls inside ${describe(scroller)}`);
}

/** Names the parts of an element that the boxes around it cut off. @param {Element} element */
function cutOff(element) {
  const box = element.getBoundingClientRect();
  return UNFOLD_AXES.flatMap(axis => {
    const clips = clippingAncestors(element, axis).map(clip => ({name: describe(clip), area: clip.getBoundingClientRect()}));
    if (window !== top) clips.push({name: 'its frame', area: visibleArea()});
    const cuts = clips.map(({name, area}) => ({name, size: Math.max(area[axis.start] - box[axis.start], 0) + Math.max(box[axis.end] - area[axis.end], 0)}));
    const [worst] = cuts.sort((a, b) => b.size - a.size);
    return worst?.size >= 2 ? [`${Math.round(worst.size)} px of the element's ${axis.size}, which ${worst.name} cuts off`] : [];
  });
}

/** @param {Element} element @param {Axis} axis */
function clippingAncestors(element, axis) {
  const clips = [];
  let {position} = styleOf(element);
  for (const box of selfAndAncestors(element).slice(1)) {
    const style = styleOf(box);
    const escapes = style.transform === 'none' && (position === 'fixed' || position === 'absolute' && style.position === 'static');
    if (escapes) continue;
    position = style.position;
    const hides = style[axis.vertical ? 'overflowY' : 'overflowX'] !== 'visible' && box[axis.client] > 0;
    if (matchesSelector(box, 'html, body') ? isInnerScroller(box, axis) : hides) clips.push(box);
  }
  return clips;
}

/** Grows the scrollers that are smaller than the element. @param {number} id @returns {Promise<string[]>} What is blank. */
function unfoldAround(id) {
  const element = elementFor(attached(id));
  for (const axis of UNFOLD_AXES) {
    for (const scroller of clippingAncestors(element, axis).filter(box => isInnerScroller(box, axis))) {
      const isLarger = element.getBoundingClientRect()[axis.size] > scroller[axis.client] + 1;
      // With all its content in view, a sticky header stays in its own place, and covers nothing.
      if (isLarger) growScroller(scroller, axis, scroller[axis.content] - scroller[axis.client]);
    }
  }
  if (unfolding.animations.length) keepOnPage(element);
  return afterUnfolding();
}

/** What a picture of the element lacks, once it has been scrolled to. @param {number} id */
function missingFromElement(id) {
  const node = attached(id);
  if (!(node instanceof Element)) return [];
  node.scrollIntoView({block: 'nearest', inline: 'nearest', behavior: 'instant'});
  return [...cutOff(node), ...hiddenInside(node)];
}

/** Grows the scroller that an application has in the page's stead. @returns {Promise<string[]>} What a picture of the page still lacks. */
async function unfoldPage() {
  const [down] = UNFOLD_AXES;
  const main = mainScroller(true);
  if (main && !isInnerScroller(main, down)) return [];
  if (main && main.clientWidth * main.clientHeight >= innerWidth * innerHeight / 4) {
    growScroller(main, down, main.scrollHeight - main.clientHeight);
    keepOnPage(main);
  }
  const blank = await afterUnfolding();
  const scrollers = [document, ...knownShadowRoots()].flatMap(root => selectAll(root, '*'))
    .filter(element => UNFOLD_AXES.some(axis => isInnerScroller(element, axis)) && isShown(element));
  const area = (/** @type {Element} */ element) => element.clientWidth * element.clientHeight;
  const missing = scrollers.sort((a, b) => area(b) - area(a)).slice(0, 3).flatMap(hiddenInside);
  return [...blank, ...missing, ...scrollers.length > 3 ? [`what scrolls inside ${scrollers.length - 3} smaller elements`] : []];
}

/** What a picture of the page around this frame lacks. */
function missingFromFrame() {
  const scroller = mainScroller(true);
  return scroller ? [`${scroller.scrollHeight - scroller.clientHeight} px of the height of what scrolls inside the page's frame`] : [];
}

function foldPage() {
  for (const animation of unfolding.animations) animation.cancel();
  for (const [box, position] of unfolding.positions) box.scrollTo({...position, behavior: 'instant'});
  unfolding = {animations: [], positions: new Map(), heights: new Map()};
}

expose({unfoldAround: reportingObstacles(unfoldAround), missingFromElement: reportingObstacles(missingFromElement), unfoldPage, missingFromFrame, foldPage});
