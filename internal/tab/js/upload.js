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

expose({fileInputOf, planUpload: reportingObstacles(planUpload)});
