// Builds elements. Strings only ever become text nodes, so nothing from a log can become markup.

/** @typedef {Node | string | null | undefined | false} Child */
/** @typedef {Record<string, string | number>} Attributes */

/** @param {Element} element @param {Child[]} children */
export function fill(element, ...children) {
  element.replaceChildren(...children.flatMap((child) => child || []));
}

/**
 * @template {Element} E
 * @param {E} element @param {Attributes} attributes @param {Child[]} children
 */
function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  fill(element, ...children);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Attributes} [attributes] @param {Child[]} children
 */
export function html(tag, attributes = {}, ...children) {
  return build(document.createElement(tag), attributes, children);
}

/**
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag @param {Attributes} [attributes] @param {Child[]} children
 */
export function svg(tag, attributes = {}, ...children) {
  return build(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);
}

/** @param {string} id */
export function byId(id) {
  const element = document.getElementById(id);
  if (!element) throw new Error(`the page has no #${id}`);
  return element;
}

/** Leaves equal text alone, so that it stays selected and is not announced again. @param {string} id @param {string} text */
export function setText(id, text) {
  if (byId(id).textContent !== text) fill(byId(id), text);
}

/**
 * Shows a list of buttons. An unchanged list is left alone, because replacing a button that is being pressed would lose the click.
 * @param {HTMLElement} list @param {HTMLElement[]} rows @param {(index: number) => void} onChoose
 */
export function fillRows(list, rows, onChoose) {
  list.onclick = ({ target }) => {
    const index = [...list.children].findIndex((row) => row.querySelector('button')?.contains(/** @type {Node} */ (target)));
    if (index >= 0) onChoose(index);
  };
  if (rows.length === list.children.length && rows.every((row, i) => row.isEqualNode(list.children[i]))) return;
  const focused = [...list.children].findIndex((row) => row.matches(':focus-within'));
  fill(list, ...rows);
  list.children[focused]?.querySelector('button')?.focus({ preventScroll: true });
}

/** An input, a text area or a select. @param {string} id */
export const field = (id) => /** @type {HTMLInputElement} */ (byId(id));

/** Unlike `disabled`, this leaves the keyboard's focus where it is. @param {string} id @param {boolean} usable */
export const setUsable = (id, usable) => byId(id).setAttribute('aria-disabled', String(!usable));

/** @param {string} text */
export const code = (text) => html('code', {}, text);

/** Leaves an element that is there already alone, so that it keeps the focus. @param {string} parentId @param {string} id */
export function moveInto(parentId, id) {
  if (byId(id).parentElement?.id !== parentId) byId(parentId).append(byId(id));
}

/** @param {string} id */
export function scrollIntoView(id) {
  byId(id).scrollIntoView({ block: 'nearest', behavior: prefersReducedMotion() ? 'instant' : 'smooth' });
}

export const prefersReducedMotion = () => matchMedia('(prefers-reduced-motion: reduce)').matches;
