/** @typedef {{action: string, site?: string, place?: Point}} PillPress The mirror of `press` in press.go. */
/** @typedef {{number: number, view: PillView, stance: 'solid' | 'permeable' | 'hidden'}} PillDrawing The mirror of `drawing` in draw.go. */
/** @typedef {{after: number, site: string, ejected: boolean}} PillLetter The mirror of `letter` in letter.go. */

/** How long a pill stays without a word from the daemon. */
const PILL_LEASE = 4000;
/** How long a question must have been in plain sight before a press answers it. */
const PILL_READING_TIME = 400;
/** Covers the coarseness of the page's clock. */
const PILL_CLOCK_SLACK = 20;
const PILL_MARGIN = 12;
const PILL_DRAG_THRESHOLD = 4;
const PILL_EVENTS = ['pointerdown', 'pointermove', 'pointerup', 'pointercancel', 'mousedown', 'mouseup', 'click', 'dblclick'];

/** @param {Element} element @param {MouseEvent} event */
function isUnderPointer(element, {clientX: x, clientY: y}) {
  const box = element.getBoundingClientRect();
  return x >= box.left && x < box.right && y >= box.top && y < box.bottom;
}

class Pill {
  // A name that the page could know, it could define, and so get at the root.
  #host = document.createElement(`cdmcp-mux-pill-${crypto.getRandomValues(new Uint32Array(1))[0].toString(36)}`);
  #frame = pillPart('frame');
  /** Lies over all of the pill, so whatever covers a part of the pill covers it. */
  #glass = pillPart('glass');
  #seal;
  #newest = 0;
  /** @type {PillView | undefined} */
  #view;
  #rendered = '';
  #asked = '';
  #withHistory = false;
  #lease = 0;
  /** Input from before this time may be the agent's, however late it arrives. */
  #solidSince = Infinity;
  #inSightSince = Infinity;
  /** @type {{action: string, start: Point, box: DOMRect, place?: Point} | undefined} From pointerdown to pointerup. */
  #grip;
  #ownsClick = false;
  /** @type {Point | undefined} Where it was dragged to, until the daemon says so too. */
  #dropped;

  /** @param {string} css @param {string} seal */
  constructor(css, seal) {
    this.#seal = seal;
    const root = this.#host.attachShadow({mode: 'closed'});
    const sheet = new CSSStyleSheet(); // which no content security policy forbids
    sheet.replaceSync(css);
    root.adoptedStyleSheets = [sheet];
    this.#frame.popover = 'manual';
    root.append(this.#frame);
    this.#listen();
    new IntersectionObserver(entries => {
      const inSight = /** @type {{isVisible?: boolean}} */ (entries.at(-1)).isVisible;
      this.#inSightSince = inSight ? performance.now() : Infinity;
    }, /** @type {IntersectionObserverInit} */ ({trackVisibility: true, delay: 100})).observe(this.#glass);
  }

  /** @param {PillDrawing} drawing */
  draw({number, view, stance}) {
    this.#newest = number;
    if (stance === 'hidden') return this.#leave();
    clearTimeout(this.#lease);
    this.#lease = setTimeout(this.#leave, PILL_LEASE);
    this.#view = view;
    this.#solidSince = stance === 'solid' ? Math.min(this.#solidSince, performance.now() + PILL_CLOCK_SLACK) : Infinity;
    this.#frame.classList.toggle('permeable', stance !== 'solid');
    this.#render();
    this.#mount();
  }

  /** On the window, ahead of the page's listeners. document.open() drops them, and adding them twice does nothing. */
  #listen() {
    for (const type of PILL_EVENTS) addEventListener(type, this.#onPointer, true);
    for (const type of ['dragenter', 'dragover', 'dragleave']) addEventListener(type, this.#onLetter, true);
    addEventListener('pagehide', this.#leave, true);
    addEventListener('DOMContentLoaded', this.#mount, true);
  }

  /** See writeLetters in letter.go. @param {Event} event */
  #onLetter = event => {
    const letter = event instanceof DragEvent && event.isTrusted && event.dataTransfer?.types.find(type => type.startsWith(this.#seal));
    if (!letter) return;
    event.stopImmediatePropagation();
    const bytes = Uint8Array.from(letter.slice(this.#seal.length).match(/../g) ?? [], pair => parseInt(pair, 16));
    const {after, site, ejected} = /** @type {PillLetter} */ (JSON.parse(new TextDecoder().decode(bytes)));
    if (this.#view && after >= this.#newest) this.draw({number: this.#newest, view: {...this.#view, site, ejected}, stance: 'solid'});
  };

  #mount = () => {
    if (!this.#view || !document.body) return;
    if (this.#host.parentNode !== document.documentElement) {
      this.#listen();
      document.documentElement.append(this.#host);
    }
    // The top layer is out of reach of the page's styles, and what enters it last is on top.
    if (this.#inSightSince === Infinity && !this.#grip) this.#frame.togglePopover(false);
    this.#frame.togglePopover(true);
    if (this.#isZoomed()) this.#frame.style.zoom = String(Number(this.#frame.style.zoom || 1) / this.#frame.currentCSSZoom);
  };

  #leave = () => {
    this.#host.remove();
    this.#view = this.#grip = undefined;
    this.#solidSince = Infinity;
  };

  /** Zoom is the one style of the page's that gets through. */
  #isZoomed() {
    return Math.abs(this.#frame.currentCSSZoom - 1) > 0.01;
  }

  #render() {
    if (!this.#view) return;
    const {color, place, ejected, site, handOff} = this.#view;
    if (place.x === this.#dropped?.x && place.y === this.#dropped.y) this.#dropped = undefined;
    const {x, y} = this.#grip?.place ?? this.#dropped ?? place;
    for (const [name, value] of Object.entries({color, x, y})) this.#frame.style.setProperty(`--${name}`, String(value));
    this.#frame.classList.toggle('high', y < 0.5);
    const asked = JSON.stringify([ejected, site, handOff]);
    if (asked !== this.#asked) { // a press that was meant for what stood here before must not count
      this.#grip = undefined;
      this.#inSightSince = Math.max(this.#inSightSince, performance.now());
    }
    const rendered = JSON.stringify([this.#view, this.#withHistory]);
    if (rendered !== this.#rendered) this.#frame.replaceChildren(...renderPill(this.#view, this.#withHistory), this.#glass);
    [this.#asked, this.#rendered] = [asked, rendered];
  }

  /** By geometry, not by the event's target: under a modal dialog the pill is inert. @param {MouseEvent} event */
  #actionAt(event) {
    const controls = /** @type {HTMLElement[]} */ ([...this.#frame.querySelectorAll('[data-action]')]);
    return controls.findLast(control => isUnderPointer(control, event))?.dataset.action ?? '';
  }

  /** @param {Event} event */
  #onPointer = event => {
    if (!event.isTrusted || !(event instanceof MouseEvent) || event.timeStamp < this.#solidSince) return;
    if (event.type === 'pointerdown') {
      this.#ownsClick = event.button === 0 && isUnderPointer(this.#frame, event);
      const start = {x: event.clientX, y: event.clientY};
      this.#grip = this.#ownsClick ? {action: this.#actionAt(event), start, box: this.#frame.getBoundingClientRect()} : undefined;
      if (this.#grip && event instanceof PointerEvent) this.#frame.setPointerCapture(event.pointerId);
    }
    const byKey = event.type === 'click' && event.detail === 0;
    if (byKey || !(event.type === 'pointermove' ? this.#grip : this.#ownsClick)) return;
    event.preventDefault();
    event.stopImmediatePropagation();
    if (event.type === 'pointermove') this.#drag(event);
    if (event.type === 'pointerup') this.#release(event);
    if (event.type === 'pointercancel') this.#grip = undefined;
  };

  /** @param {MouseEvent} event */
  #drag(event) {
    const grip = this.#grip;
    if (!event.buttons) this.#grip = undefined; // it was let go while the agent had the pointer
    if (!grip || !event.buttons) return;
    const [dx, dy] = [event.clientX - grip.start.x, event.clientY - grip.start.y];
    if (!grip.place && Math.hypot(dx, dy) < PILL_DRAG_THRESHOLD) return;
    const share = (/** @type {number} */ offset, /** @type {number} */ room) =>
      Math.min(Math.max((offset - PILL_MARGIN) / Math.max(room - 2 * PILL_MARGIN, 1), 0), 1);
    const {width, height} = visualViewport ?? {width: innerWidth, height: innerHeight};
    grip.place = {x: share(grip.box.x + dx, width - grip.box.width), y: share(grip.box.y + dy, height - grip.box.height)};
    this.#render();
  }

  /** @param {MouseEvent} event */
  #release(event) {
    const grip = this.#grip;
    this.#grip = undefined;
    if (grip?.place) {
      this.#dropped = grip.place;
      this.#tell({action: 'move', place: grip.place});
    } else if (grip?.action && grip.action === this.#actionAt(event)) {
      this.#press(grip.action, event.timeStamp);
    }
  }

  /** @param {string} action @param {number} time */
  #press(action, time) {
    if (action === 'history') {
      this.#withHistory = !this.#withHistory;
      this.#render();
    } else if (action === 'eject' || time - this.#inSightSince >= PILL_READING_TIME && !this.#isZoomed()) {
      this.#tell({action, site: this.#view?.site});
    }
  }

  /** @param {PillPress} press */
  #tell(press) {
    Reflect.get(globalThis, 'tellDaemon')(JSON.stringify(press));
  }
}

/** An SVG or XML document has no place for one. @param {string} css @param {string} seal */
const makePill = (css, seal) => document.createElement('div') instanceof HTMLElement ? new Pill(css, seal) : {draw() {}};

expose({makePill});
