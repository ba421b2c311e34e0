// Content that has a box but cannot be seen: transparent, or cut off by a box without height or width.
/* exported isTransparent, hidesContent, escapingElements, markInvisible */

/** @param {Element} element @param {CSSStyleDeclaration} style */
function isTransparent(element, style) {
  return style.opacity === '0' && !isAnimating(element, /opacity/);
}

/**
 * Whether an element cuts off all its text, as a closed accordion does. A box without text does not count:
 * editors and upload buttons keep their real input in one.
 * @param {Element} element
 * @param {CSSStyleDeclaration} style
 */
function hidesContent(element, style) {
  if (style.overflowY === 'visible') return false;
  if (builtin(element, 'clientHeight') > 0 && (builtin(element, 'clientWidth') > 0 || style.overflowX === 'visible')) return false;
  // Overflow does not apply to these, or applies to the viewport instead.
  if (/^(?:inline|contents|table-row.*)$/.test(style.display) || matchesSelector(element, 'html, body, select, svg, svg *')) return false;
  return holdsText(element) && !isAnimating(element, /height|width|size|grid/i);
}

/** @param {Node} node @returns {boolean} */
function holdsText(node) {
  if (isText(node)) return /\S/.test(node.data);
  return isElement(node) && !UNDRAWN_TAGS.has(tagOf(node)) && renderedChildren(node).some(holdsText);
}

/**
 * Content that has only begun to fade or slide in counts as seen.
 * @param {Element} element
 * @param {RegExp} property
 */
function isAnimating(element, property) {
  return elementPrototype.getAnimations.call(element).some(({playState, effect}) => playState === 'running'
    && effect instanceof KeyframeEffect && effect.getKeyframes().some(frame => Object.keys(frame).some(name => property.test(name))));
}

/**
 * The descendants that a box does not cut off, because they are positioned against something outside it.
 * @param {Element} box
 * @param {boolean} [contained] an element on the way down is the containing block of absolute ones
 * @returns {Element[]}
 */
function escapingElements(box, contained = false) {
  const {position, transform} = styleOf(box);
  if (transform !== 'none') return [];
  contained ||= position !== 'static';
  return renderedChildren(box).filter(isElement).flatMap(child => {
    const style = styleOf(child);
    if (style.display === 'none') return [];
    const escapes = style.position === 'fixed' || (style.position === 'absolute' && !contained);
    if (!escapes) return escapingElements(child, contained);
    return builtin(child, 'clientWidth') === 1 ? [] : [child]; // one pixel wide is text for screen readers
  });
}

/**
 * Marks the lines of a transparent element. They are not left out, because many pages fade content in on scrolling.
 * A control that takes the pointer stays as it is: it lies under a styled label, or appears on hover.
 * @param {Line[]} lines
 */
function markInvisible(lines) {
  for (const line of lines) {
    const usable = line.control && isElement(line.node)
      && (matchesSelector(line.node, 'input, select, textarea') || styleOf(line.node).pointerEvents !== 'none');
    if (!usable) (line.states ??= {}).invisible = '';
  }
  return lines;
}
