// Reads a form's fields, and shows what is wrong with one beside it.

import { Problem, asProblem } from '../replay/problem.js';
import { typedNumber } from '../verify/typed.js';
import { field, html } from './dom.js';
import { language, onLanguage } from './language.js';

/** @type {Map<string, { problem: Problem, note: HTMLElement }>} */
const fieldProblems = new Map();

onLanguage(() => {
  for (const { problem, note } of fieldProblems.values()) note.textContent = problem.explain(language());
});

/** @param {string} id @param {Problem | null} problem null removes the message */
export function showFieldProblem(id, problem) {
  const input = field(id);
  fieldProblems.get(id)?.note.remove();
  fieldProblems.delete(id);
  input.setAttribute('aria-invalid', String(Boolean(problem)));
  input.removeAttribute('aria-describedby');
  if (!problem) return;
  const note = html('p', { id: `${id}-problem`, class: 'problem', role: 'alert' }, problem.explain(language()));
  fieldProblems.set(id, { problem, note });
  input.setAttribute('aria-describedby', note.id);
  input.closest('label')?.after(note);
}

/**
 * @template T
 * @param {string} id @param {(text: string) => T} parse @param {boolean} [required]
 * @returns {T | undefined} undefined if the field is empty, or cannot be read
 */
export function readField(id, parse, required = false) {
  const text = field(id).value;
  showFieldProblem(id, null);
  try {
    if (text === '' && required) throw new Problem('inputMissing');
    return text === '' ? undefined : parse(text);
  } catch (error) {
    showFieldProblem(id, asProblem(error));
    return undefined;
  }
}

/** @param {number} min @param {number} max */
export const wholeNumber = (min, max) => (/** @type {string} */ text) => typedNumber(text, min, max);

/**
 * Moves the focus to a form's first bad field.
 * @param {HTMLElement} form
 * @returns {boolean} whether there is one
 */
export function focusFirstProblem(form) {
  const input = form.querySelector('[aria-invalid="true"]');
  if (!(input instanceof HTMLElement)) return false;
  input.closest('details')?.setAttribute('open', '');
  input.focus();
  return true;
}
