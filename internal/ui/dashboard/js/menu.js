// Reads and sets the <select> that the user opened through the dashboard.
{
  const maxOptions = 2000;
  const maxLabel = 200;

  /** @type {HTMLSelectElement | undefined} */
  let opened;

  const innermostFocus = () => {
    let element = document.activeElement;
    while (element?.shadowRoot?.activeElement) element = element.shadowRoot.activeElement;
    return element;
  };

  expose({
    frameWithFocus() {
      const element = innermostFocus();
      return element?.matches('iframe, frame') ? element : undefined;
    },

    openMenu() {
      const element = innermostFocus();
      if (!(element instanceof HTMLSelectElement) || !element.matches(':open')) return null;
      if (getComputedStyle(element).appearance === 'base-select') return null; // drawn in the page
      opened = element;
      const options = [...element.options].slice(0, maxOptions);
      return {
        selected: element.selectedIndex,
        options: options.map(option => ({label: option.label.slice(0, maxLabel), disabled: option.matches(':disabled, [hidden]')})),
      };
    },

    /** @param {number} index */
    chooseFromMenu(index) {
      if (!opened?.options[index] || opened.selectedIndex === index) return;
      opened.selectedIndex = index;
      opened.dispatchEvent(new Event('input', {bubbles: true, composed: true}));
      opened.dispatchEvent(new Event('change', {bubbles: true}));
    },
  });
}
