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
  /** @type {CSSStyleDeclaration[]} of the inline elements that have begun since the last text */
  #begun = [];
  /** @type {CSSStyleDeclaration[]} of those that have ended */
  #ended = [];
  /** @type {Line | undefined} the last line, if the next paragraph may join it */
  #prose;
  /** Whether a control has interrupted the prose. */
  #interrupted = false;

  /** Changes whenever a run starts or a line is added; odd while a run is open. */
  get position() {
    return 2 * this.lines.length + (this.#first ? 1 : 0);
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
    if (!/\S/.test(text)) {
      if (verbatim && this.#first) this.#append(text);
      else if (text) this.space();
      return;
    }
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

  space() {
    this.#spaceDue = true;
  }

  /** @param {CSSStyleDeclaration} style an inline element's */
  beginInline(style) {
    if (this.#first && !this.#spaceDue) this.#begun.push(style);
  }

  /** @param {CSSStyleDeclaration} style an inline element's */
  endInline(style) {
    if (this.#first && !this.#spaceDue) this.#ended.push(style);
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
    if (this.#begun.length > 0) this.#begun = [];
    if (this.#ended.length > 0) this.#ended = [];
  }

  /**
   * Margins are read only here, where two words would otherwise become one.
   * @param {string} first the next character
   * @param {Mark | undefined} mark the next text's
   */
  #looksApart(first, mark) {
    if (!mayRunTogether(this.#last, first)) return false;
    const replacesNumber = mark !== this.#mark && (mark === STRUCK || this.#mark === STRUCK) && /\d/.test(this.#last + first);
    return replacesNumber || this.#ended.some(style => leavesGap(style, 'end')) || this.#begun.some(style => leavesGap(style, 'start'));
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
