// The scripts of package reading are sent only when a page is read. They are outside this scope, so they get what they use of it as globals.

expose({
  /** @returns {boolean} whether they have been sent already */
  shareWithReading() {
    Object.assign(globalThis, {
      expose, attached, attributeOf, builtin, canScroll, closestInTree, controlValue, elementFor, elementPrototype, escapingElements, hidesContent, idOf,
      isElement, isMasked, isOverlay, isPDF, isShown, isText, isTransparent, MASK, matchesSelector, nameOf, nextFrame, parentOf, pause, renderedChildren, roleOf,
      squeeze, styleOf, tagOf, truncate,
    });
    return 'canRead' in globalThis;
  },
});
