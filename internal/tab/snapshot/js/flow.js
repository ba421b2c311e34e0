// Merges running text into as few lines as possible.
/* exported Flow */

/**
 * @typedef {object} Line
 * @property {Node} node what its id resolves to
 * @property {string} role empty for text
 * @property {string} name
 * @property {Line[]} children
 * @property {States} [states]
 * @property {boolean} [control] an agent can act on it
 * @property {boolean} [fragment] running text that is printed without a uid
 * @property {Element} [labelled] the control whose label this text is
 */

/** @typedef {{style: CSSStyleDeclaration, side: 'start' | 'end', earlier: InlineEdge | undefined}} InlineEdge */

/** Paragraphs stop merging at this length, so that query and diff results stay specific. */
const MAX_MERGED_LENGTH = 2000;

/** The lines within one element, and the "open run": trailing text that has not become a line yet. */
class Flow {
  /** @type {Line[]} */
  lines = [];
  /** @type {Node | undefined} where the open run starts */
  #first;
  /** @type {Element | undefined} the innermost element that holds just the open run */
  #holder;
  #text = '';
  #spaceDue = false;
  #atLineStart = false;
  /** The last character of the page's own text in the open run. */
  #last = '';
  /** @type {Mark | undefined} the mark that is open at the end of the run */
  #mark;
  /** @type {InlineEdge | undefined} the latest of those since the last text */
  #edge;
  /** @type {Line | undefined} the last line, if the next paragraph may join it */
  #prose;
  /** Whether a control has interrupted the prose. */
  #interrupted = false;

  /** Changes whenever a run starts or a line is added; odd while a run is open. */
  get position() {
    return 2 * this.lines.length + (this.#first ? 1 : 0);
  }

  get hasOpenRun() {
    return this.#first !== undefined;
  }

  /** Whether the next text would touch a digit. */
  get followsDigit() {
    return !this.#spaceDue && this.#last >= '0' && this.#last <= '9';
  }

  /**
   * @param {Node} node
   * @param {string} text
   * @param {boolean} verbatim whether its white space is drawn
   * @param {Mark} [mark]
   */
  write(node, text, verbatim, mark) {
    const words = verbatim ? text : squeeze(text);
    if (!words) return;
    const spaced = this.#spaceDue || (!verbatim && /^\s/.test(text)) || this.#looksApart(words[0], mark);
    if (mark !== this.#mark) this.#closeMark();
    if (this.#first && spaced && !this.#atLineStart) this.#text += ' ';
    if (mark && mark !== this.#mark) this.#text += mark.open;
    this.#mark = mark;
    this.#append(words);
    this.#atLineStart = words.endsWith('\n');
    this.#spaceDue = !verbatim && /\s/.test(text.slice(-1));
    this.#first ??= node;
    this.#holder = undefined;
  }

  /**
   * @param {string} text only white space, within an open run
   * @param {boolean} verbatim
   */
  writeSpace(text, verbatim) {
    if (verbatim) this.#append(text);
    else this.space();
  }

  space() {
    this.#spaceDue = true;
  }

  /**
   * Notes where an inline element starts or ends, as its margin may separate two words.
   * @param {CSSStyleDeclaration} style
   * @param {InlineEdge['side']} side
   */
  inlineEdge(style, side) {
    if (this.#first && !this.#spaceDue) this.#edge = {style, side, earlier: this.#edge};
  }

  lineBreak() {
    this.#closeMark();
    if (this.#first) this.#append('\n');
    this.#atLineStart = true;
  }

  /**
   * If the pending text is exactly this element's content, makes its line refer to the element instead of a text node.
   * @param {Element} element
   * @param {number} start the position at which it began
   */
  claim(element, start) {
    if (this.#first && this.position === start + 1) this.#holder ??= element;
  }

  /**
   * Adds a line that is not text.
   * @param {Line} line
   * @param {boolean} inProse
   */
  add(line, inProse) {
    const leadsUpToLink = inProse && this.#first && LINK_ROLES.has(line.role);
    this.#endRun(inProse);
    if (leadsUpToLink && this.#prose) this.#prose.fragment = true;
    this.lines.push(line);
    this.#interrupted = inProse && Boolean(line.control) && (LINK_ROLES.has(line.role) || Boolean(this.#prose));
    this.#prose = undefined;
  }

  /**
   * Marks the edge of a block.
   * @param {boolean} inProse whether the open run is prose
   * @param {boolean} joinable whether prose may merge across this edge
   */
  edge(inProse, joinable) {
    this.#endRun(inProse);
    if (joinable) return;
    this.#prose = undefined;
    this.#interrupted = false;
  }

  /** @param {string} text */
  #append(text) {
    this.#text += text;
    this.#last = text.slice(-1);
    this.#edge = undefined;
  }

  /**
   * Margins are read only here, where two words would otherwise become one.
   * @param {string} first the next character
   * @param {Mark | undefined} mark the next text's
   */
  #looksApart(first, mark) {
    if (!this.#edge || !mayRunTogether(this.#last, first)) return false;
    for (let edge = /** @type {InlineEdge | undefined} */ (this.#edge); edge; edge = edge.earlier) {
      if (leavesGap(edge.style, edge.side)) return true;
    }
    // An old price and the new one are two numbers, even if they touch.
    return (mark === STRUCK) !== (this.#mark === STRUCK) && /\d/.test(this.#last + first);
  }

  #closeMark() {
    if (this.#mark) this.#text += this.#mark.close;
    this.#mark = undefined;
  }

  /** @param {boolean} inProse */
  #endRun(inProse) {
    if (!this.#first) return;
    this.#closeMark();
    const name = this.#text.replace(/^\n+/, '').trimEnd();
    if (inProse && this.#prose && this.#prose.name.length + name.length < MAX_MERGED_LENGTH) {
      this.#prose.name += `\n${name}`;
    } else {
      const line = {node: this.#holder ?? this.#first, role: '', name, children: [], fragment: inProse && this.#interrupted};
      this.lines.push(line);
      this.#prose = inProse ? line : undefined;
    }
    this.#first = this.#holder = undefined;
    this.#text = this.#last = '';
  }
}
