// Fills in a message. `{name}` is a value, and `{name|round|rounds}` a number with its noun.

/** @typedef {'en' | 'zh'} Language */
/** @typedef {Record<string, string | number | bigint>} Values */

/**
 * @param {readonly string[]} wordings English, then Chinese
 * @param {Language} language
 * @param {Values} [values]
 */
export function phrase(wordings, language, values = {}) {
  // One pass, so that braces inside a value stay as they are.
  return wordings[language === 'zh' ? 1 : 0].replace(/\{(\w+)(?:\|(.*?)\|(.*?))?\}/g, (_, name, one, many) => {
    const value = values[name];
    return one ? `${Number(value).toLocaleString('en')} ${value === 1 ? one : many}` : String(value);
  });
}
