// Questions and brief messages, shown over the page.

import {h, render} from './dom.js';
import {button, failure, iconButton} from './parts.js';

const TOAST_MS = 5000;

/** A failure stays until it is dismissed. */
export function toast(message, failed = false) {
  const element = h('div.toast', {class: failed && 'bad'}, [
    h('span', message),
    iconButton('close', 'Dismiss', () => element.remove()),
  ]);
  document.getElementById('toasts').append(element);
  if (!failed) setTimeout(() => element.remove(), TOAST_MS);
}

/**
 * Asks before calling `act`, which gets the values of the named controls in `content`. If that
 * throws, the dialog stays and shows why.
 */
export function ask({title, content, verb, danger, act}) {
  const problem = h('div.problem');
  let busy = false;
  const setBusy = value => dialog.ariaBusy = busy = value;
  async function onsubmit(event) {
    event.preventDefault();
    if (busy) return;
    setBusy(true);
    try {
      await act(Object.fromEntries(new FormData(event.target)));
      dialog.close();
    } catch (error) {
      render(problem, failure(error.message));
      if (!dialog.open) toast(error.message, true);
    }
    setBusy(false);
  }
  const form = h('form.stack', {onsubmit}, [
    h('h2', title),
    content,
    problem,
    h('div.tools',
      [
        button('Cancel', () => busy || dialog.close()),
        button(verb, null, {type: 'submit', class: danger ? 'danger' : 'primary'}),
      ]),
  ]);
  const dialog = h('dialog', {'aria-label': title, 'onclose': () => dialog.remove()}, form);
  document.body.append(dialog);
  dialog.showModal();
}

export function jsonBox(label, value) {
  const text = JSON.stringify(value, null, 2);
  const rows = Math.min(20, text.split('\n').length + 2);
  return h('textarea', {'name': 'json', 'aria-label': label, 'spellcheck': 'false', rows}, text);
}
