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
  /** @type {Text | undefined} where the open run starts */
  #first;
  /** @type {Element | undefined} the innermost element that holds just the open run */
  #holder;
  #text = '';
  #spaceDue = false;
  #atLineStart = false;
  /** @type {Line | undefined} the last line, if the next paragraph may join it */
  #prose;
  /** Whether a control has interrupted the prose. */
  #interrupted = false;

  /** Changes whenever a run starts or a line is added; odd while a run is open. */
  get position() {
    return 2 * this.lines.length + (this.#first ? 1 : 0);
  }

  /**
   * @param {Text} node
   * @param {string} text
   * @param {boolean} verbatim whether its white space is drawn
   */
  write(node, text, verbatim) {
    const words = verbatim ? text : squeeze(text);
    if (!/\S/.test(text)) {
      if (verbatim && this.#first) this.#text += text;
      else if (text) this.space();
      return;
    }
    const spaced = this.#spaceDue || (!verbatim && /^\s/.test(text));
    this.#text += this.#first && spaced && !this.#atLineStart ? ` ${words}` : words;
    this.#atLineStart = words.endsWith('\n');
    this.#spaceDue = !verbatim && /\s/.test(text.slice(-1));
    this.#first ??= node;
    this.#holder = undefined;
  }

  space() {
    this.#spaceDue = true;
  }

  lineBreak() {
    if (this.#first) this.#text += '\n';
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

  /** @param {boolean} inProse */
  #endRun(inProse) {
    if (!this.#first) return;
    const name = this.#text.replace(/^\n+/, '').trimEnd();
    if (inProse && this.#prose && this.#prose.name.length + name.length < MAX_MERGED_LENGTH) {
      this.#prose.name += `\n${name}`;
    } else {
      const line = {node: this.#holder ?? this.#first, role: '', name, children: [], fragment: inProse && this.#interrupted};
      this.lines.push(line);
      this.#prose = inProse ? line : undefined;
    }
    this.#first = this.#holder = undefined;
    this.#text = '';
  }
}
