/* exported track */

/**
 * Follows which work an action has caused, so that exactly that is waited for.
 *
 * This is the only script that runs in the page's own world, since timers and
 * requests can be seen nowhere else. It adds no global, and each wrapper is a
 * Proxy that passes arguments, results and errors through. watch.js talks to it
 * by events on `performance`, which both worlds share and document.open() keeps.
 *
 * Every callback that it wraps remembers its cause. Code with no known cause,
 * such as an input handler, belongs to the action under way.
 */
function track() {
  'use strict';
  const LONGEST_TIMER = 500; // longer ones hide toasts and expire sessions
  const LOAD_TIMER = 100; // a load starts many timers that nobody waits for
  const LONGEST_CHAIN = {timers: 4, requests: 8, messages: 200}; // longer ones are loops
  const PROMISE_DEPTH = 24; // how many awaits a cause survives

  /** @typedef {{live: boolean, longestTimer: number, timers: number, requests: number, messages: number, copied: boolean}} Action Counts unfinished work. */
  /** @typedef {{action: Action, timers: number, requests: number, messages: number}} Cause Counts the links in its chain. */
  /** @typedef {{cause: Cause, finish: () => void}} Work */

  // The page may replace any of these later.
  const {apply} = Reflect;
  const {addEventListener, dispatchEvent} = EventTarget.prototype;
  const {then} = Promise.prototype;
  const {queueMicrotask, performance, Event} = window;
  const {postMessage} = MessagePort.prototype;

  /** @type {(live: boolean, longestTimer: number) => Action} */
  const newAction = (live, longestTimer) => ({live, longestTimer, timers: 0, requests: 0, messages: 0, copied: false});
  let action = newAction(window === top, LOAD_TIMER); // a load is the first action
  /** @type {Cause | null} */
  let running = null;

  /** @type {(target: EventTarget, type: string, listener: (event: Event) => void, once?: boolean) => void} */
  const listen = (target, type, listener, once = false) => apply(addEventListener, target, [type, listener, {capture: true, once}]);

  /** Marks the rest of this task, with its promise callbacks, as having the cause. @param {Cause} cause */
  function enter(cause) {
    if (!action.live) return;
    running = cause;
    let depth = 0;
    const leave = () => {
      if (running !== cause) return;
      if (++depth < PROMISE_DEPTH) queueMicrotask(leave);
      else running = null;
    };
    queueMicrotask(leave);
  }

  /** @type {(kind: 'timers' | 'requests' | 'messages', worthWaiting?: boolean) => Work} */
  function begin(kind, worthWaiting = true) {
    const cause = {...running ?? {action, timers: 0, requests: 0, messages: 0}};
    const owner = cause.action;
    let counted = ++cause[kind] <= LONGEST_CHAIN[kind] && worthWaiting && owner.live;
    if (counted) owner[kind]++;
    return {
      cause,
      finish() {
        if (!counted) return;
        counted = false;
        owner[kind]--;
        if (owner.live) apply(dispatchEvent, performance, [new Event('cdmcp-mux:progress')]);
      },
    };
  }

  /** @param {Work} work */
  function arrive(work) {
    enter(work.cause);
    work.finish();
  }

  /** @type {(owner: any, name: string, wrapper: (native: Function, self: any, args: any[]) => unknown) => void} */
  function wrap(owner, name, wrapper) {
    if (owner?.[name]) owner[name] = new Proxy(owner[name], {apply: wrapper});
  }

  /**
   * Wraps a function that runs its first argument later.
   * @type {(owner: any, name: string, waiting: Map<unknown, Work>, delayOf: (args: any[]) => unknown) => void}
   */
  function wrapScheduler(owner, name, waiting, delayOf) {
    wrap(owner, name, (native, self, args) => {
      const [callback] = args;
      if (typeof callback !== 'function') return apply(native, self, args);
      const delay = delayOf(args) ?? 0;
      /** @type {Work} */
      let work;
      /** @this {unknown} @param {unknown[]} given */
      args[0] = function (...given) {
        waiting.delete(id);
        arrive(work);
        return apply(callback, this, given);
      };
      const id = apply(native, self, args);
      work = begin('timers', (typeof delay === 'number' || typeof delay === 'string') && !(+delay > action.longestTimer));
      waiting.set(id, work);
      return id;
    });
  }

  /** @type {(name: string, waiting: Map<unknown, Work>) => void} */
  function wrapCanceller(name, waiting) {
    wrap(window, name, (native, self, args) => {
      waiting.get(args[0])?.finish();
      waiting.delete(args[0]);
      return apply(native, self, args);
    });
  }

  const timers = new Map();
  wrapScheduler(window, 'setTimeout', timers, args => args[1]);
  wrapScheduler(window, 'setInterval', timers, args => args[1]);
  wrapCanceller('clearTimeout', timers);
  wrapCanceller('clearInterval', timers);
  const frames = new Map();
  wrapScheduler(window, 'requestAnimationFrame', frames, () => 0);
  wrapCanceller('cancelAnimationFrame', frames);
  wrapScheduler(Document.prototype, 'startViewTransition', new Map(), () => 0);

  /** Returns a derived promise, so that an unhandled rejection stays unhandled. @type {Parameters<typeof wrap>[2]} */
  function awaited(native, self, args) {
    const promise = apply(native, self, args);
    const work = begin('requests');
    return apply(then, promise, [
      (/** @type {unknown} */ value) => (arrive(work), value),
      (/** @type {unknown} */ error) => {
        arrive(work);
        throw error;
      },
    ]);
  }
  wrap(window, 'fetch', awaited);
  for (const reader of ['arrayBuffer', 'blob', 'bytes', 'formData', 'json', 'text']) wrap(Response.prototype, reader, awaited);
  for (const reader of ['arrayBuffer', 'text']) wrap(Blob.prototype, reader, awaited);
  for (const writer of ['write', 'writeText']) {
    wrap(window.Clipboard?.prototype, writer, (native, self, args) => {
      action.copied = true;
      return awaited(native, self, args);
    });
  }

  /**
   * Wraps a function whose work ends with an event, on its result or else on its receiver.
   * @type {(owner: any, name: string, during: string[], ends: string[]) => void}
   */
  function wrapEmitter(owner, name, during, ends) {
    /** @type {WeakMap<EventTarget, Work>} */
    const latest = new WeakMap();
    wrap(owner, name, (native, self, args) => {
      const result = apply(native, self, args);
      const emitter = result ?? self;
      if (emitter.readyState === XMLHttpRequest.DONE) return result; // a synchronous request
      const known = latest.get(emitter);
      known?.finish();
      latest.set(emitter, begin('requests'));
      if (known) return result;
      const work = () => /** @type {Work} */ (latest.get(emitter));
      for (const type of during) listen(emitter, type, () => enter(work().cause));
      for (const type of ends) listen(emitter, type, () => arrive(work()));
      return result;
    });
  }
  wrapEmitter(XMLHttpRequest.prototype, 'send', ['readystatechange', 'loadend'], ['load', 'error', 'abort', 'timeout']);
  for (const reader of ['readAsArrayBuffer', 'readAsDataURL', 'readAsText']) wrapEmitter(FileReader.prototype, reader, ['loadend'], ['load', 'error', 'abort']);
  wrapEmitter(window.IDBFactory?.prototype, 'open', [], ['success', 'error', 'blocked']);
  wrapEmitter(window.IDBDatabase?.prototype, 'transaction', ['success'], ['complete', 'abort']);

  // Frameworks schedule their rendering by posting to a MessageChannel of their own.
  /** @type {WeakMap<object, {cause?: Cause}>} Both ports of a channel, and the channel, share one record. */
  const channels = new WeakMap();
  for (const name of ['port1', 'port2']) {
    const property = /** @type {PropertyDescriptor} */ (Object.getOwnPropertyDescriptor(MessageChannel.prototype, name));
    wrap(property, 'get', (native, channel, args) => {
      const port = apply(native, channel, args);
      if (!channels.has(port)) {
        const record = channels.get(channel) ?? {};
        channels.set(channel, record).set(port, record);
        listen(port, 'message', () => record.cause && enter(record.cause));
      }
      return port;
    });
    Object.defineProperty(MessageChannel.prototype, name, property);
  }
  // The other port may be in a worker, so a message counts as delivered when one of ours, sent behind it, is.
  const NativeChannel = MessageChannel;
  /** @type {MessageChannel | undefined} */
  let echo;
  /** @type {Work[]} */
  const posted = [];
  wrap(MessagePort.prototype, 'postMessage', (native, port, args) => {
    const result = apply(native, port, args);
    const record = channels.get(port);
    if (!record) return result;
    const work = begin('messages');
    record.cause = work.cause;
    if (work.cause.action.live) {
      echo ??= new NativeChannel();
      echo.port1.onmessage ??= () => posted.shift()?.finish();
      posted.push(work);
      apply(postMessage, echo.port2, [0]);
    }
    return result;
  });

  /** @type {Record<string, () => unknown>} A true answer cancels the event. */
  const answers = {
    begin() {
      action.live = false;
      action = newAction(true, LONGEST_TIMER);
      running = null;
    },
    end() {
      action.live = false;
      running = null;
    },
    busy: () => action.timers + action.requests + action.messages,
    requesting: () => action.requests,
    copied: () => action.copied,
    background: () => running && running.action !== action,
  };
  for (const [question, answer] of Object.entries(answers)) {
    listen(performance, `cdmcp-mux:${question}`, event => answer() && event.preventDefault());
  }
}
