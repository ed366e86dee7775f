// The reader's choices. They are kept with the page's entry in the history, so they last over a reload.

/**
 * @param {string} name
 * @returns {string | boolean | undefined}
 */
export function recalled(name) {
  return history.state?.[name];
}

/**
 * @param {string} name
 * @param {string | boolean} value
 */
export function remember(name, value) {
  history.replaceState({ ...history.state, [name]: value }, "");
}
