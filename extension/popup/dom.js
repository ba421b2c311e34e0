/**
 * String children become text nodes, so titles and URLs cannot inject HTML.
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {Partial<HTMLElementTagNameMap[K]>} properties
 * @param {(Node | string)[]} children
 */
export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * Updates the children in place to match `wanted`, reusing elements where possible:
 * replacing a button that has the pointer or the focus would lose the click.
 * @param {Node} parent
 * @param {Node[]} wanted
 */
export function update(parent, wanted) {
  [...parent.childNodes].slice(wanted.length).forEach(surplus => surplus.remove());
  wanted.forEach((next, i) => {
    const present = parent.childNodes[i];
    if (!present) parent.appendChild(next);
    else if (present.cloneNode().isEqualNode(next.cloneNode())) update(present, [...next.childNodes]);
    else present.replaceWith(next);
  });
}
