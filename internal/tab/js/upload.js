/** @param {number} id @returns {HTMLInputElement | undefined} The file input that the element is, or labels. */
function fileInputOf(id) {
  const node = nodeOf(id);
  const field = node?.isConnected ? fieldFor(elementFor(node)) : null;
  return field instanceof HTMLInputElement && field.type === 'file' ? field : undefined;
}

const MAX_FOLDER_READ_MS = 3000;

/** @param {HTMLInputElement} input @param {number} count @param {boolean} isFolder */
function planUpload(input, count, isFolder) {
  requireEnabled(input);
  if (isFolder !== input.webkitdirectory) throw new Obstacle(`${describe(input)} takes ${isFolder ? 'files, and a folder is not a regular file. Name the files in it' : 'one folder, not files'}`);
  if (count > 1 && !input.multiple) throw new Obstacle(`${describe(input)} takes one file, not ${count}`);
  const watch = watchPage();
  if (isFolder) watch.lateInput = Promise.race([pause(MAX_FOLDER_READ_MS), new Promise(resolve => input.addEventListener('input', resolve, {once: true}))]);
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
