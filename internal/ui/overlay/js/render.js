/* exported pillPart, renderPill */

/**
 * @typedef {{command: string, status: string, verdict?: string}} PillCall
 * @typedef {object} PillView The mirror of `view` in view.go.
 * @property {string} name
 * @property {string} color
 * @property {boolean} ejected
 * @property {boolean} canKeepLogins
 * @property {string} handOff The reason, if this page waits for the person.
 * @property {string} site The one that the person is asked about, if any.
 * @property {string} problem
 * @property {PillCall[]} calls Oldest first.
 * @property {Point} place
 */

/**
 * Text is drawn from an attribute, because a page's window.find() reads text nodes even in a closed root.
 * @param {string} kind Its classes.
 * @param {string | HTMLElement[]} [content]
 */
function pillPart(kind, content = []) {
  const part = document.createElement('div');
  part.className = kind;
  if (typeof content === 'string') part.dataset.text = content;
  else part.append(...content);
  return part;
}

/** No real button, which the agent's Tab key could reach. @param {string} action @param {string} label @param {string} kind */
function pillButton(action, label, kind) {
  const button = pillPart(`button ${kind}`, label);
  button.role = 'button';
  button.dataset.action = action;
  return button;
}

/** @param {string} title @param {string} text @param {HTMLElement[]} buttons */
const pillCard = (title, text, buttons) => pillPart('card', [pillPart('title', title), pillPart('text', text), pillPart('buttons', buttons)]);

/** One thing at a time. @param {PillView} view */
function pillRequest({name, ejected, site, handOff, canKeepLogins}) {
  if (ejected) return [];
  if (site) return [pillCard(`${name} asks to use a site`, site, [pillButton('deny', 'Deny', 'plain'), pillButton('allow', 'Allow', 'main')])];
  if (!handOff) return [];
  const keep = canKeepLogins ? [pillButton('keep', 'Done, keep login', 'plain')] : [];
  return [pillCard(`${name} needs you`, handOff, [...keep, pillButton('resume', 'Done', 'main')])];
}

/** @param {PillCall[]} calls */
function pillHistory(calls) {
  const rows = calls.map(({command, status, verdict}) => {
    const outcome = verdict || status;
    return pillPart('call', [pillPart('command', command), pillPart(`outcome ${outcome}`, outcome.replace('_', ' '))]);
  });
  return pillPart('card', [pillPart('title', 'Recent actions'), ...rows]);
}

/** @param {PillView} view */
function pillBar({name, ejected, site, handOff, calls}) {
  const running = calls.findLast(call => call.status === 'running');
  const waits = site || handOff;
  const doing = ejected ? 'You have taken over' : waits ? 'Waiting for you' : (running ?? calls.at(-1))?.command ?? '';
  const button = ejected ? pillButton('resume', 'Resume', 'light') : pillButton('eject', '', 'eject');
  if (!ejected) button.title = 'Stop the agent and take over';
  const bar = pillPart(running && !ejected ? 'bar busy' : 'bar', [pillPart('dot'), pillPart('name', name), pillPart('doing', doing), button]);
  bar.dataset.action = 'history';
  return bar;
}

/** @param {PillView} view @param {boolean} withHistory */
function renderPill(view, withHistory) {
  return [
    ...withHistory ? [pillHistory(view.calls)] : [],
    ...view.problem ? [pillPart('card', [pillPart('text failed', view.problem)])] : [],
    ...pillRequest(view),
    pillBar(view),
  ];
}
