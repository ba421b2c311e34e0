/** @typedef {'up' | 'down' | 'left' | 'right' | 'top' | 'bottom'} Direction */

/** @param {Element} element @param {boolean} vertical */
function canScroll(element, vertical) {
  const room = vertical ? element.scrollHeight - element.clientHeight : element.scrollWidth - element.clientWidth;
  if (room < 2) return false;
  const overflowOf = (/** @type {Element} */ e) => getComputedStyle(e)[vertical ? 'overflowY' : 'overflowX'];
  if (element !== document.scrollingElement) return /auto|scroll/.test(overflowOf(element));
  // The viewport takes its overflow from the root, or else from the body.
  const root = overflowOf(document.documentElement);
  return !/hidden|clip/.test(root === 'visible' && document.body ? overflowOf(document.body) : root);
}

/** The scroller that covers most of the viewport. In a web app that is rarely the page itself. @param {boolean} vertical */
function mainScroller(vertical) {
  /** @type {Map<Element, number>} */
  const votes = new Map();
  for (let spot = 0; spot < 49; spot++) {
    const hit = elementAt({x: innerWidth * (spot % 7 + 0.5) / 7, y: innerHeight * (Math.floor(spot / 7) + 0.5) / 7});
    const scroller = closestInTree(hit, element => canScroll(element, vertical));
    if (scroller) votes.set(scroller, (votes.get(scroller) ?? 0) + 1);
  }
  const [winner] = [...votes].sort(([, a], [, b]) => b - a)[0] ?? [];
  // Fall back to any scroller: it may be too small for the sample points, or out of view.
  return winner ?? [...document.querySelectorAll('*')].find(element => canScroll(element, vertical) && isShown(element));
}

/** @param {Direction | ''} direction */
const isVertical = direction => direction !== 'left' && direction !== 'right';

/** The frame at the centre of the viewport, unless one of its ancestors can scroll. @param {Direction} direction */
function frameToScroll(direction) {
  const middle = elementAt({x: innerWidth / 2, y: innerHeight / 2});
  const isFrame = middle && matchesSelector(middle, 'iframe, frame');
  return isFrame && !closestInTree(middle, element => canScroll(element, isVertical(direction))) ? middle : undefined;
}

/**
 * Scrolls the element's scroller, or the page's main one. With no direction, brings the element into view.
 * @param {{id: number, direction: Direction | '', amount: number}} request
 * @returns {Promise<{scroller: string, position: number, range: number}>}
 */
async function scrollPage({id, direction, amount}) {
  const element = id ? elementFor(attached(id)) : null;
  const vertical = isVertical(direction);
  const scroller = element ? closestInTree(element, e => canScroll(e, vertical)) : mainScroller(vertical);
  if (!scroller && direction) throw new Obstacle(`nothing ${element ? `around ${describe(element)}` : 'on the page'} scrolls ${vertical ? 'up or down' : 'sideways'}`);
  const moved = scroller ?? document.documentElement;
  const position = () => Math.round(vertical ? moved.scrollTop : moved.scrollLeft);
  const place = () => `${position()} ${element?.getBoundingClientRect().x} ${element?.getBoundingClientRect().y}`;
  const before = place();
  const watch = watchPage();
  if (direction) {
    const step = direction === 'top' || direction === 'bottom' ? moved.scrollHeight : amount || 0.85 * (vertical ? moved.clientHeight : moved.clientWidth);
    moved.scrollBy({[vertical ? 'top' : 'left']: ['up', 'left', 'top'].includes(direction) ? -step : step, behavior: 'instant'});
  } else {
    element?.scrollIntoView({block: 'center', inline: 'center', behavior: 'instant'});
  }
  watch.report.scrolled = place() !== before;
  // Scroll listeners run in the next frame, and intersection observers after it.
  await nextFrame();
  await nextFrame();
  return {
    scroller: moved === document.scrollingElement ? 'the page' : describe(moved),
    position: position(),
    range: vertical ? moved.scrollHeight - moved.clientHeight : moved.scrollWidth - moved.clientWidth,
  };
}

expose({frameToScroll, scrollPage: reportingObstacles(scrollPage)});
