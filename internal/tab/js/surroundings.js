// Sees what style sheets do in answer to an action: a class that slides a drawer in, or a menu that opens with the focus.
/* exported Surroundings */

/** Measuring the whole page would slow each action, so only so many elements on each side of the target are, and those in a transition. */
const NEAR_ELEMENTS = 12;
const MAX_MEASURED_ELEMENTS = 100;
/** Hover and press styles lift or grow an element by less. */
const MIN_MOVE_PX = 16;
const PLACING_TRANSITIONS = /^(transform|translate|left|top|right|bottom|margin-.*|(max-)?(width|height)|grid-template-.*|flex-.*)$/;

class Surroundings {
  /** @type {Map<Element, DOMRect>} */
  #boxes = new Map();
  /** @type {Element[]} */
  #hiddenAtPress = [];
  #target;

  /** @param {Element} target @param {Element[]} elements The whole page's, in order. */
  constructor(target, elements) {
    this.#target = target;
    const place = elements.indexOf(target);
    for (const element of elements.slice(Math.max(0, place - NEAR_ELEMENTS), place + NEAR_ELEMENTS)) this.#measure(element);
  }

  /** @param {Element} element */
  #measure(element) {
    if (this.#boxes.size < MAX_MEASURED_ELEMENTS && !this.#boxes.has(element) && !Node.prototype.contains.call(this.#target, element)) {
      this.#boxes.set(element, elementPrototype.getBoundingClientRect.call(element));
    }
  }

  /** @param {Event} event A transitionrun. */
  noteTransition(event) {
    const {propertyName, pseudoElement, target} = /** @type {TransitionEvent} */ (event);
    if (!pseudoElement && PLACING_TRANSITIONS.test(propertyName) && target instanceof Element) this.#measure(target);
  }

  /** Whether something with content has moved or changed its size. @param {Element[]} restyled Only these and their descendants count. */
  hasMovedIn(restyled) {
    return restyled.length > 0 && [...this.#boxes].some(([element, before]) => {
      if (!element.isConnected || !restyled.some(outer => isInside(element, outer))) return false;
      const now = elementPrototype.getBoundingClientRect.call(element);
      const distance = Math.max(...[now.left - before.left, now.top - before.top, now.right - before.right, now.bottom - before.bottom].map(Math.abs));
      // What only appears or disappears is judged by DomChanges, which knows tooltips.
      return distance >= MIN_MOVE_PX && before.width + before.height > 0 && isShown(element) && !isDecoration(element);
    });
  }

  /** By the press, the pointer has shown or begun to show what it shows. @param {(element: Element) => boolean} wasHidden */
  notePress(wasHidden) {
    const hidden = [...this.#boxes.keys()].filter(element => wasHidden(element) && matchesSelector(element, 'a, button, input, [role]') && !isShown(element));
    const animated = hidden.length ? document.getAnimations().flatMap(({effect}) => effect instanceof KeyframeEffect && effect.target || []) : [];
    this.#hiddenAtPress = hidden.filter(element => !animated.some(outer => isInside(element, outer)));
  }

  /** Whether controls have appeared since the press gave the target the focus. */
  hasOpenedOnFocus() {
    return matchesSelector(this.#target, ':focus-within') && this.#hiddenAtPress.some(element => isShown(element) && !isTooltip(element));
  }
}
