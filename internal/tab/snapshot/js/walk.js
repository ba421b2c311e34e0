// Walks the rendered content of a document.
/* exported Walk, MAX_WALK_DEPTH */

/**
 * @typedef {object} WalkContext The state that an element passes to its children. Each element has its own copy.
 * @property {Flow} flow
 * @property {number} depth in the flat tree
 * @property {boolean} prose within a paragraph, or the like
 * @property {boolean} visible
 * @property {boolean} pointer an ancestor already has cursor: pointer
 * @property {boolean} pressable within a link or a button, which takes all clicks
 * @property {Mark | undefined} shift within raised or lowered text
 */

const MAX_WALK_DEPTH = 400;
const MAX_WALK_NODES = 500_000;
const MAX_WALK_TEXT = 4_000_000;

const PROSE_TAGS = new Set(['address', 'blockquote', 'dd', 'dl', 'dt', 'p', 'pre']);
const MARKUP_TAGS = new Set(['b', 'code', 'em', 'i', 'span', 'strong']);

class Walk {
  /** @type {Map<Node, string>} */
  controlNames = new Map();
  #nodesLeft = MAX_WALK_NODES;
  #textLeft = MAX_WALK_TEXT;
  #stopped = false;
  #content = pageContent();
  #rareStyles = new RareStyles();
  /** @type {LineOptions} */
  #options;

  /** @param {boolean} verbose */
  constructor(verbose) {
    this.#options = {verbose, rareStyles: this.#rareStyles};
  }

  /** @param {Element} element @returns {Line[]} */
  linesOf(element) {
    const root = Node.prototype.getRootNode.call(element);
    if (root instanceof ShadowRoot) this.#rareStyles.addShadow(root);
    const flow = new Flow();
    this.#visit(element, {flow, depth: 0, prose: false, visible: true, pointer: false, pressable: false, shift: undefined});
    flow.edge(false, false);
    noteDifferences(flow.lines);
    return flow.lines;
  }

  /** @param {Element} element @param {WalkContext} outer */
  #visit(element, outer) {
    const tag = tagOf(element);
    if (UNDRAWN_TAGS.has(tag)) return;
    const style = styleOf(element);
    const {display} = style;
    if (display === 'none') return;
    if (tag === 'br') return outer.flow.lineBreak();
    if (outer.depth > MAX_WALK_DEPTH) return this.#cut(element, outer, 'nested too deeply; take a snapshot of this uid');
    if (isTransparent(element, style)) this.#visitTransparent(element, style, display, outer);
    else this.#visitDisplayed(element, style, display, outer);
  }

  /**
   * @param {Element} element
   * @param {CSSStyleDeclaration} style
   * @param {string} display
   * @param {WalkContext} outer
   */
  #visitTransparent(element, style, display, outer) {
    const flow = new Flow();
    this.#visitDisplayed(element, style, display, {...outer, flow});
    flow.edge(outer.prose, false);
    if (!isInline(tagOf(element), display)) outer.flow.edge(outer.prose, outer.prose);
    for (const line of markInvisible(flow.lines)) outer.flow.add(line, outer.prose);
  }

  /**
   * @param {Element} element
   * @param {CSSStyleDeclaration} style
   * @param {string} display
   * @param {WalkContext} outer
   */
  #visitDisplayed(element, style, display, outer) {
    const tag = tagOf(element);
    const pointer = style.cursor === 'pointer';
    const startsPointer = pointer && !outer.pointer;
    const {flow, prose, pressable, shift} = outer;
    const inner = {flow, depth: outer.depth + 1, prose, visible: style.visibility === 'visible', pointer, pressable, shift};
    if (display === 'inline' && !startsPointer && isPlainMarkup(element, tag)) return this.#visitInline(element, style, display, inner);
    if (this.#rareStyles.may.hide && style.getPropertyValue('interactivity') === 'inert') return;
    if (display !== 'inline' && hidesContent(element, style)) return escapingElements(element).forEach(part => this.#visit(part, inner));

    const inline = isInline(tag, display);
    if (tag === 'rt') return this.#visitText(element, `(${squeeze(element.textContent)})`, new TextStyle(style), inner);
    if (inner.visible) {
      const role = roleOf(element);
      const cue = pressable ? undefined : pointerCue(element, startsPointer);
      const mayGetLine = cue || !WRAPPER_ROLES.has(role) || (this.#options.verbose && !inline)
        || matchesSelector(element, '[aria-label], [aria-labelledby], fieldset, optgroup');
      if (mayGetLine) return this.#visitAsLine(element, style, role, cue, inner);
    }
    const control = controlOf(element);
    if (control) this.#visitLabel(element, control, style, inner);
    else if (inline) this.#visitInline(element, style, display, inner);
    else this.#visitBlock(element, style, inner);
  }

  /**
   * @param {Element} element
   * @param {CSSStyleDeclaration} style
   * @param {string} display
   * @param {WalkContext} inner
   */
  #visitInline(element, style, display, inner) {
    const {flow} = inner;
    const boxed = display !== 'inline' && display !== 'contents' && display !== 'ruby';
    const start = flow.position;
    inner.shift = shiftOf(element, style, flow.followsDigit) ?? inner.shift;
    if (boxed) flow.space();
    else flow.inlineEdge(style, 'start');
    if (!boxed || !this.#skipsContent(style)) this.#visitChildren(element, style, inner);
    if (boxed) flow.space();
    else flow.inlineEdge(style, 'end');
    if (display !== 'contents') flow.claim(element, start);
  }

  /** @param {Element} element @param {CSSStyleDeclaration} style @param {WalkContext} inner */
  #visitBlock(element, style, inner) {
    const {flow} = inner;
    const prose = isProse(element, inner.prose);
    flow.edge(inner.prose, prose);
    if (this.#skipsContent(style)) return;
    const start = flow.position;
    inner.prose = prose;
    this.#visitChildren(element, style, inner);
    flow.claim(element, start);
    const isEmptyBox = flow.position === start && !prose && !inner.pressable && !firstElementOf(element)
      && inner.visible && isPaintedBox(element, style);
    if (isEmptyBox) flow.add({node: element, role: 'generic', name: '', states: hintStates(element), children: []}, false);
    flow.edge(prose, prose);
  }

  /**
   * Visits an element that may get a line of its own.
   * @param {Element} element
   * @param {CSSStyleDeclaration} style
   * @param {string} role
   * @param {ReturnType<typeof pointerCue>} cue
   * @param {WalkContext} inner
   */
  #visitAsLine(element, style, role, cue, inner) {
    const {flow, prose} = inner;
    inner.pressable ||= role === 'button' || LINK_ROLES.has(role);
    inner.prose = role === 'listitem' || role === 'cell';
    let children = this.#linesWithin(element, style, inner);
    if (children.length === 0 && role === 'cell' && !cue) children = iconLines(element);
    const lines = linesFor(element, role, cue, children, this.#options);
    if (role === 'row' && !this.#options.verbose && inner.depth > 1) lines.forEach(line => foldRow(line, this.#content));
    if (lines[0]?.node === element && lines[0].role) this.#account(lines[0]);
    for (let i = 0; i < lines.length; i++) flow.add(lines[i], prose);
  }

  /**
   * @param {Element} label
   * @param {HTMLElement} control
   * @param {CSSStyleDeclaration} style
   * @param {WalkContext} inner
   */
  #visitLabel(label, control, style, inner) {
    let lines = this.#linesWithin(label, style, {...inner, prose: false});
    const standsIn = inner.visible && matchesSelector(control, 'input:is([type=checkbox], [type=radio], [type=file])')
      && !control.checkVisibility({visibilityProperty: true});
    if (standsIn) {
      lines = linesFor(control, roleOf(control), undefined, lines, this.#options);
      lines[0].node = label; // the only part that can be clicked
    } else {
      if (lines.length === 1 && isText(lines[0].node)) lines[0].node = label;
      for (const line of lines) line.labelled = control;
    }
    for (const line of lines) inner.flow.add(line, inner.prose);
  }

  /**
   * @param {Element} element
   * @param {CSSStyleDeclaration} style
   * @param {WalkContext} inner
   * @returns {Line[]}
   */
  #linesWithin(element, style, inner) {
    const tag = tagOf(element);
    if (tag === 'select') return this.#optionLines(element);
    if (tag === 'img') return areasOf(element).flatMap(area => linesFor(area, 'link', undefined, [], this.#options));
    if (this.#skipsContent(style)) return [];
    const flow = inner.flow = new Flow();
    inner.shift = undefined; // a footnote's link is apart already
    this.#visitChildren(element, style, inner);
    flow.edge(inner.prose, false);
    noteDifferences(flow.lines);
    return flow.lines;
  }

  /**
   * @param {Element} list a select or an optgroup
   * @returns {Line[]}
   */
  #optionLines(list) {
    return [...builtin(list, 'children')].flatMap(child => {
      if (getComputedStyle(child).display === 'none' || --this.#nodesLeft < 0) return [];
      if (child instanceof HTMLOptionElement) return linesFor(child, 'option', undefined, [], this.#options);
      const options = this.#optionLines(child);
      return child instanceof HTMLOptGroupElement ? linesFor(child, 'group', undefined, options, this.#options) : options;
    });
  }

  /** @param {Element} element @param {CSSStyleDeclaration} style @param {WalkContext} inner */
  #visitChildren(element, style, inner) {
    const tag = tagOf(element);
    const shadow = shadowOf(element);
    if (shadow) this.#rareStyles.addShadow(shadow);
    // The name of a link or button has its generated text already.
    const generates = !inner.pressable && this.#rareStyles.mayGenerate(element);
    if (generates) this.#visitGenerated(element, styleBefore(element), inner);
    // No line refers to text that continues a run, and reading it without its nodes is faster.
    const continuesRun = inner.flow.hasOpenRun && !shadow && MARKUP_TAGS.has(tag) && !firstElementOf(element);
    if (continuesRun) this.#visitText(element, element.textContent, new TextStyle(style, this.#rareStyles), inner);
    else if (tag === 'math') this.#visitText(element, formulaText(element), new TextStyle(style), inner);
    else this.#visitNodes(renderedChildren(element), style, inner);
    if (generates && !this.#stopped) this.#visitGenerated(element, styleAfter(element), inner);
  }

  /** @param {Node[]} nodes @param {CSSStyleDeclaration} style their parent's @param {WalkContext} inner */
  #visitNodes(nodes, style, inner) {
    let textStyle;
    for (let i = 0; i < nodes.length && !this.#stopped; i++) {
      const node = nodes[i];
      if (--this.#nodesLeft < 0 || this.#textLeft < 0) this.#stop(node, inner);
      else if (isText(node)) this.#visitText(node, node.data, textStyle ??= new TextStyle(style, this.#rareStyles), inner);
      else if (isElement(node)) this.#visit(node, inner);
    }
  }

  /**
   * @param {Element} element
   * @param {CSSStyleDeclaration} style its pseudo-element's
   * @param {WalkContext} inner
   */
  #visitGenerated(element, style, {flow, shift}) {
    const text = legibleGeneratedText(style).slice(0, Math.max(this.#textLeft, 0));
    if (!text) return;
    this.#textLeft -= text.length;
    flow.inlineEdge(style, 'start');
    flow.write(element, drawnText(text, style), false, new TextStyle(style).markOf(text, shift));
    flow.inlineEdge(style, 'end');
  }

  /**
   * @param {Node} node
   * @param {string} data its text
   * @param {TextStyle} style its parent's
   * @param {WalkContext} inner
   */
  #visitText(node, data, style, inner) {
    if (data === ' ' && !inner.prose) return inner.flow.space();
    if (!inner.visible) return;
    if (!/\S/.test(data)) {
      if (data && inner.flow.hasOpenRun) inner.flow.writeSpace(data.slice(0, Math.max(this.#textLeft, 0)), style.keepsSpace);
    } else {
      const verbatim = /^\s|\s\s|[\n\t]|\s$/.test(data) && style.keepsSpace;
      const text = style.draw(data.slice(0, Math.max(this.#textLeft, 0)));
      inner.flow.write(node, text, verbatim, style.markOf(text, inner.shift));
    }
    this.#textLeft -= data.length;
    if (this.#textLeft < 0) this.#stop(parentOf(node) ?? node, inner);
  }

  /** @param {CSSStyleDeclaration} style */
  #skipsContent(style) {
    return this.#rareStyles.may.hide && style.contentVisibility === 'hidden';
  }

  /** @param {Line} line */
  #account({node, role, name, states, control}) {
    // Charge a fixed cost per line, so that empty controls also count towards the limit.
    this.#textLeft -= 20 + role.length + name.length;
    for (const state in states) this.#textLeft -= states[state].length;
    if (control) this.controlNames.set(node, name);
  }

  /** @param {Node} node @param {WalkContext} context */
  #stop(node, context) {
    this.#stopped = true;
    this.#cut(node, context, 'the page is too large; the rest is left out');
  }

  /** @param {Node} node @param {WalkContext} context @param {string} reason */
  #cut(node, {flow, prose}, reason) {
    flow.add({node, role: 'Truncated', name: reason, children: []}, prose);
  }
}

/**
 * Whether an element only styles its text. This is the fast path, as most elements do.
 * @param {Element} element
 * @param {string} tag
 */
function isPlainMarkup(element, tag) {
  return MARKUP_TAGS.has(tag) && !listensForPresses(element)
    && !element.matches('[role], [aria-label], [aria-labelledby], [tabindex], [draggable], [contenteditable], [inert]');
}

/**
 * Whether an element's text joins its neighbours'. An inline-block div does not, as an agent may want to target it.
 * @param {string} tag
 * @param {string} display
 */
function isInline(tag, display) {
  if (display === 'inline' || display === 'contents') return true;
  return /^inline|^ruby|math$/.test(display) && tag !== 'div';
}

/**
 * Whether a block's text may share a line with its neighbours'.
 * @param {Element} block
 * @param {boolean} inProse
 */
function isProse(block, inProse) {
  const tag = tagOf(block);
  if (tag !== 'div') return PROSE_TAGS.has(tag);
  return block.matches(inProse ? ':has(> p, > pre, > div > pre)' : ':has(> pre, > div:only-child > pre)');
}

/** @param {Element} element @returns {States} */
function hintStates(element) {
  const hint = iconHint(element);
  return hint ? {hint} : {};
}

/** @param {Element} image */
function areasOf(image) {
  const map = attributeOf(image, 'usemap').slice(1);
  if (!map) return [];
  const root = /** @type {Document | ShadowRoot} */ (image.getRootNode());
  return selectAll(root, `map[name="${CSS.escape(map)}"] area[href]`);
}
