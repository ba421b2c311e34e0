expose({
  /** @param {number} id */
  currentName(id) {
    const node = nodeOf(id);
    return node instanceof Element && node.isConnected ? nameOf(node) : '';
  },
});
