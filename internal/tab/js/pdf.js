// A document that is a PDF.

/**
 * Gets the file again, from the cache if it is there.
 * @param {number} maxBytes
 * @param {number} timeout in ms
 * @returns {Promise<Blob | undefined>} longer than maxBytes, but not whole, if the file is
 */
async function fetchOwnFile(maxBytes, timeout) {
  try {
    const response = await fetch(location.href, {cache: 'force-cache', signal: AbortSignal.timeout(timeout)});
    const reader = response.ok && !response.headers.get('content-type')?.includes('html') ? response.body?.getReader() : undefined;
    if (!reader) return undefined;
    const chunks = [];
    for (let size = 0; size <= maxBytes;) {
      const {value} = await reader.read();
      if (!value) break;
      chunks.push(value);
      size += value.length;
    }
    await reader.cancel();
    return new Blob(chunks);
  } catch {
    return undefined;
  }
}

expose({isPDF, fetchOwnFile, sizeOf: (/** @type {Blob} */ file) => file.size});
