// Decides whether a press on one element is a press on the element that the agent named.
/* exported countsAsHit, otherControlAt, openAsPopup, isControl */

/** How many levels above a field its widget's outer box may be. */
const MAX_WIDGET_DEPTH = 3;

/** Whether a click on `hit` reaches `target`. A control's label counts as the control. @param {Element | null} hit @param {Element} target */
function countsAsHit(hit, target) {
  if (!hit) return false;
  if (isInside(hit, target)) return true;
  // For slotted text Chrome reports the shadow host, although the event goes to the element around the slot.
  if (shadowOf(hit) && isInside(target, hit) && target.querySelector('slot')) return true;
  if (target instanceof HTMLLabelElement) return hit === target.control;
  const receiver = closestInTree(hit, element => matchesSelector(element, 'label, a[href], button'));
  return receiver instanceof HTMLLabelElement && receiver.control === target || isWidgetPart(hit, target);
}

/** @param {Element} element */
const isControl = element => CONTROL_ROLES.has(roleOf(element)) || LINK_ROLES.has(roleOf(element));

/** Whether a field draws no box of its own. @param {Element} field */
function isSeeThrough(field) {
  const {opacity, backgroundColor, borderBottomWidth} = styleOf(field);
  const {width, height} = field.getBoundingClientRect();
  return opacity === '0' || Math.min(width, height) <= 4 || backgroundColor === 'rgba(0, 0, 0, 0)' && borderBottomWidth === '0px';
}

/**
 * Whether `hit` is what a widget draws in place of its see-through field: a select's chosen value, or an editor's text.
 * @param {Element} hit
 * @param {Element} field
 */
function isWidgetPart(hit, field) {
  if (!takesText(field) || !isSeeThrough(field) || isInside(field, hit)) return false;
  let widget = parentOf(field);
  for (let depth = 1; widget && !isInside(hit, widget); depth++) widget = depth < MAX_WIDGET_DEPTH ? parentOf(widget) : null;
  if (!widget || matchesSelector(widget, 'html, body, form, main') || selectAll(widget, 'input:not([type=hidden]), textarea, select').length > 1) return false;
  const standsApart = (/** @type {Element} */ part) => isControl(part) || styleOf(part).position === 'fixed' || /dialog/.test(roleOf(part));
  return closestInTree(hit, part => part === widget || standsApart(part)) === widget;
}

/**
 * The control inside `target` that would take a press on `hit`, such as a card's Delete button.
 * A text field, or a control with the target's own name, is how the target is used, and does not count.
 * @param {Element | null} hit
 * @param {Element} target
 * @returns {Element | null}
 */
function otherControlAt(hit, target) {
  if (!isInside(hit, target)) return null;
  const inner = closestInTree(hit, element => element === target || isControl(element));
  if (!inner || inner === target || takesText(inner) || target instanceof HTMLLabelElement && target.control === inner) return null;
  const caption = (/** @type {Element} */ element) => nameOf(element) || contentName(element);
  return caption(inner) === caption(target) ? null : inner;
}

/**
 * The tab that Chrome opens for a link and a modifier has no opener, and so no session. This opens it instead, once the page has let the click pass.
 * @param {MouseEvent} event
 * @param {AbortSignal} signal
 */
function openAsPopup(event, signal) {
  const path = event.composedPath();
  const link = path.find(node => node instanceof HTMLAnchorElement || node instanceof HTMLAreaElement);
  const asksForTab = event.button === 1 || event.button === 0 && (event.ctrlKey || event.metaKey || event.shiftKey);
  if (!asksForTab || !event.isTrusted || !link || !/^https?:/.test(link.href) || link.hasAttribute('download')) return;
  for (const node of path) {
    node.addEventListener(event.type, () => {
      if (event.defaultPrevented || node !== window && !event.cancelBubble) return;
      event.preventDefault();
      window.open(link.href, '_blank', link.relList.contains('noreferrer') ? 'noreferrer' : 'noopener');
    }, {once: true, signal});
  }
}
