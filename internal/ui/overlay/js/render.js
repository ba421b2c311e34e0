/* exported overlayPart, renderOverlay */

/**
 * @typedef {{command: string, status: string, verdict?: string}} OverlayCall
 * @typedef {object} OverlayView Keep in sync with `view` in the Go package.
 * @property {string} name
 * @property {string} color
 * @property {boolean} ejected
 * @property {boolean} canKeepLogins
 * @property {string} handOff The reason, if this page is waiting for the user.
 * @property {string} site The site that the user is being asked about, if any.
 * @property {string} problem
 * @property {OverlayCall[]} calls Oldest first.
 * @property {Point} place
 */

/**
 * Text is drawn from an attribute, because a page's window.find() reads text nodes even in a closed root.
 * @param {string} kind Its classes.
 * @param {string | HTMLElement[]} [content]
 */
function overlayPart(kind, content = []) {
  const part = document.createElement('div');
  part.className = kind;
  if (typeof content === 'string') part.dataset.text = content;
  else part.append(...content);
  return part;
}

/** Not a <button>, which the agent could reach with the Tab key. @param {string} action @param {string} label @param {string} kind */
function overlayButton(action, label, kind) {
  const button = overlayPart(`button ${kind}`, label);
  button.role = 'button';
  button.dataset.action = action;
  return button;
}

/** @param {string} title @param {string} text @param {HTMLElement[]} buttons */
const overlayCard = (title, text, buttons) => overlayPart('card', [overlayPart('title', title), overlayPart('text', text), overlayPart('buttons', buttons)]);

/** Shows one request at a time. @param {OverlayView} view */
function overlayRequest({name, ejected, site, handOff, canKeepLogins}) {
  if (ejected) return [];
  if (site) return [overlayCard(`${name} asks to use a site`, site, [overlayButton('deny', 'Deny', 'plain'), overlayButton('allow', 'Allow', 'main')])];
  if (!handOff) return [];
  const keep = canKeepLogins ? [overlayButton('keep', 'Done, keep login', 'plain')] : [];
  return [overlayCard(`${name} needs you`, handOff, [...keep, overlayButton('resume', 'Done', 'main')])];
}

/** @param {OverlayCall[]} calls */
function overlayHistory(calls) {
  const rows = calls.map(({command, status, verdict}) => {
    const outcome = verdict || status;
    return overlayPart('call', [overlayPart('command', command), overlayPart(`outcome ${outcome}`, outcome.replace('_', ' '))]);
  });
  return overlayPart('card', [overlayPart('title', 'Recent actions'), ...rows]);
}

/** @param {OverlayView} view */
function overlayBar({name, ejected, site, handOff, calls}) {
  const running = calls.findLast(call => call.status === 'running');
  const waits = site || handOff;
  const doing = ejected ? 'You have taken over' : waits ? 'Waiting for you' : (running ?? calls.at(-1))?.command ?? '';
  const button = ejected ? overlayButton('resume', 'Resume', 'light') : overlayButton('eject', '', 'eject');
  if (!ejected) button.title = 'Stop the agent and take over';
  const bar = overlayPart(running && !ejected ? 'bar busy' : 'bar', [overlayPart('dot'), overlayPart('name', name), overlayPart('doing', doing), button]);
  bar.dataset.action = 'history';
  return bar;
}

/** @param {OverlayView} view @param {boolean} withHistory */
function renderOverlay(view, withHistory) {
  return [
    ...withHistory ? [overlayHistory(view.calls)] : [],
    ...view.problem ? [overlayPart('card', [overlayPart('text failed', view.problem)])] : [],
    ...overlayRequest(view),
    overlayBar(view),
  ];
}
