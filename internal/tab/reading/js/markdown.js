// Turns fields, pictures, code and rows in a page's copy into the text that they are to have in Markdown.
/* exported prepareForMarkdown, plainTextOf */

const MAX_ROW_LENGTH = 300;

/** The text of a copy as a field or cell holds it. @param {HTMLElement} copy */
function plainTextOf(copy) {
  if (!copy.firstElementChild) return squeeze(copy.textContent);
  for (const part of copy.querySelectorAll('br, [data-block]')) {
    part.before(' ');
    part.after(' ');
  }
  const all = (/** @type {string} */ kind) => [...copy.querySelectorAll(`[data-${kind}]`)];
  const fields = all('field').map(field => [field, field.getAttribute('data-field') ?? '']);
  if (fields.length === 1 && !copy.textContent.trim()) return String(fields[0][1]);
  for (const field of all('field')) field.replaceWith(` ${field.getAttribute('data-field')} `);
  return squeeze(copy.textContent) || ['toggle', 'image'].map(kind => all(kind).map(part => part.getAttribute(`data-${kind}`)).join(' ')).find(Boolean) || '';
}

/** @param {HTMLElement} root */
function prepareForMarkdown(root) {
  const all = (/** @type {string} */ selector) => /** @type {NodeListOf<HTMLElement>} */ (root.querySelectorAll(selector));
  for (const part of all('[data-frame]')) part.textContent = FRAME_MARK + part.dataset.frame + FRAME_MARK;
  for (const part of all('[data-image]')) part.textContent = ` [image: ${part.dataset.image}] `;
  for (const part of all('[data-field]')) part.textContent = ` [${part.dataset.field}] `;
  for (const part of all('[data-toggle]')) part.textContent = part.dataset.toggle === 'true' ? ' [x] ' : ' [ ] ';
  for (const part of all('pre [data-button]')) part.remove();
  for (const part of all('pre br')) part.replaceWith('\n');
  for (const line of all('pre [data-block]')) if (line.nextSibling && !line.textContent.endsWith('\n') && !line.nextSibling.textContent?.startsWith('\n')) line.append('\n');
  for (const block of all('pre')) {
    const classes = [block, block.querySelector('code'), block.parentElement].map(part => part?.className).join(' ');
    block.dataset.language = /\blang(?:uage)?-([\w+#-]+)/.exec(classes)?.[1] ?? '';
    block.replaceChildren(block.textContent);
  }
  for (const row of all('[data-row]')) if (root.contains(row)) joinRow(row);
  for (const part of all(':is(a, b, strong, i, em, code, time)[data-block]')) {
    const line = root.ownerDocument.createElement('div');
    part.replaceWith(line);
    line.append(part);
  }
  for (const list of all('ol')) {
    let number = parseInt(list.getAttribute('start') ?? '1') || 0;
    for (const item of list.children) if (item.localName === 'li') item.setAttribute('data-number', String(number++));
  }
  root.normalize(); // html-to-markdown would join adjacent texts in quadratic time
}

/** Puts short boxes that stand side by side on one line, as an application's rows and toolbars are. @param {HTMLElement} row */
function joinRow(row) {
  if (squeeze(row.textContent).length > MAX_ROW_LENGTH || row.querySelector(`${HEADING_SELECTOR}, table, pre, li, blockquote, [data-frame]`)) return;
  if (row.querySelectorAll('[data-row]:has(> * + * + *)').length > 2) return; // a layout, with rows of its own
  for (const box of row.querySelectorAll('[data-block]')) {
    box.removeAttribute('data-block');
    box.after(' ');
    if (box.matches('div, p, section, header, footer, nav, aside')) box.replaceWith(' ', ...box.childNodes);
  }
}
