/** @param {number} id @returns {HTMLInputElement | undefined} The file input that the element is, or labels. */
function fileInputOf(id) {
  const node = nodeOf(id);
  const field = node?.isConnected ? fieldFor(elementFor(node)) : null;
  return field instanceof HTMLInputElement && field.type === 'file' ? field : undefined;
}

/** @param {HTMLInputElement} input @param {number} count */
function planUpload(input, count) {
  requireEnabled(input);
  if (count > 1 && !input.multiple) throw new Obstacle(`${describe(input)} takes one file, not ${count}`);
  watchPage();
}

/** @type {{events: Event[], listening: AbortController} | undefined} */
let fileDrag;

/** Starts watching afresh, so that the effects of the click before it do not count for the drop. */
function planFileDrop() {
  endFileDrag();
  watchPage();
  const {events, listening: {signal}} = fileDrag = {events: /** @type {Event[]} */ ([]), listening: new AbortController()};
  addEventListener('dragover', event => events.push(event), {capture: true, signal});
  addEventListener('drop', event => event.preventDefault(), {signal}); // or the browser opens a file that the page leaves alone
}

/** A page offers to take a drop by cancelling `dragover`. */
const takesFileDrop = () => fileDrag?.events.some(event => event.defaultPrevented) ?? false;

function endFileDrag() {
  fileDrag?.listening.abort();
  fileDrag = undefined;
}

expose({fileInputOf, planFileDrop, takesFileDrop, endFileDrag, planUpload: reportingObstacles(planUpload)});
