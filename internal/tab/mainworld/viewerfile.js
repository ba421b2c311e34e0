/* exported viewerFile */

/**
 * Runs in Chromium's PDF viewer, and asks it for the file as its Save button does.
 * @param {number} maxBytes
 * @param {number} timeout in ms
 * @returns {Promise<Blob | 'large' | 'encrypted' | 'damaged' | 'absent'>} throws in a viewer that is built differently
 */
async function viewerFile(maxBytes, timeout) {
  const deadline = performance.now() + timeout;
  /** @type {any} */
  let viewer;
  for (;;) {
    viewer = document.querySelector('pdf-viewer');
    if (viewer?.showPasswordDialog_) return 'encrypted';
    if (viewer?.loadState_ === 'failed') return 'damaged';
    if (viewer?.loadState_ === 'success') break;
    const blocked = document.readyState === 'complete' && !customElements.get('pdf-viewer'); // by the session's URL patterns
    if (blocked || performance.now() > deadline) return 'absent';
    await new Promise(resolve => setTimeout(resolve, 50));
  }
  const blocks = [];
  // The first request has size 0, and its answer has the file's size.
  for (let offset = 0, size = 0; blocks.length === 0 || offset < size;) {
    const {dataToSave, totalFileSize} = await viewer.pluginController_.getSaveDataBlock('ORIGINAL', offset, Math.min(size - offset, 16_000_000));
    if (totalFileSize > maxBytes) return 'large';
    if (!dataToSave.byteLength) throw new Error('empty block');
    blocks.push(dataToSave);
    offset += dataToSave.byteLength;
    size = totalFileSize;
  }
  return new Blob(blocks);
}
