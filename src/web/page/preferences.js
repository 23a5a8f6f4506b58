// Choices that outlast a reload. Where storage is blocked they are simply forgotten.

import { field } from './dom.js';

const PREFIX = 'gemfall/1/preference/';

/** @param {string} name */
export function preference(name) {
  try {
    return localStorage.getItem(PREFIX + name);
  } catch {
    return null;
  }
}

/** @param {string} name @param {string} value */
export function setPreference(name, value) {
  try {
    localStorage.setItem(PREFIX + name, value);
  } catch {
    // The choice still holds until the page is closed.
  }
}

/** Restores a field's value, and stores each change to it. @param {string} id */
export function rememberField(id) {
  const input = field(id);
  const [saved, initial, isCheckbox] = [preference(id), input.value, input.type === 'checkbox'];
  if (saved !== null && isCheckbox) input.checked = saved === 'true';
  else if (saved !== null) input.value = saved;
  // A select that lacks the saved option is left without a value.
  input.value ||= initial;
  input.addEventListener('input', () => setPreference(id, isCheckbox ? String(input.checked) : input.value));
}
