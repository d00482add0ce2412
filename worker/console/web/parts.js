// The pieces that pages are made of.

import {h} from './dom.js';
import {capitalized} from './format.js';
import {icon} from './icons.js';

const TONES = {
  RUNNING: 'good',
  FAILED: 'bad',
  RESTARTING: 'warn',
  UNASSIGNED: 'warn',
  passed: 'good',
  rejected: 'bad',
};

/** The address of one of the console's pages. */
export const link = (...segments) => `#/${segments.map(encodeURIComponent).join('/')}`;

export const badge = state => h('span.badge', {class: TONES[state]}, capitalized(state));

export const typeMark = type => h('span.mark', {class: type}, icon(type));

export function button(label, onclick, {symbol, ...options} = {}) {
  return h('button.button', {type: 'button', key: label, onclick, ...options}, [
    symbol && icon(symbol),
    label,
  ]);
}

export function iconButton(symbol, label, onclick, options) {
  return h(
    'button.button.bare',
    {'type': 'button', 'key': symbol, 'aria-label': label, 'title': label, onclick, ...options},
    icon(symbol));
}

export function checkbox(label, options) {
  return h('label.inline', h('input', {type: 'checkbox', ...options}), label);
}

/** `choices` are pairs of a value and its label. */
export function select(choices, options) {
  return h('select', options, choices.map(([value, label]) => h('option', {value}, label)));
}

export function search(label, value, onchange) {
  return h('input.search', {
    'type': 'search',
    'aria-label': label,
    'aria-keyshortcuts': '/',
    'placeholder': label,
    value,
    'oninput': event => onchange(event.target.value),
  });
}

export const matches = (text, query) => text.toLowerCase().includes(query.trim().toLowerCase());

export function heading(title, subtitle, ...tools) {
  return h('div.heading', [
    h('div.titles', h('h1', title), h('p.muted', subtitle)),
    h('div.tools', tools),
  ]);
}

export function card(title, tools, ...content) {
  return h('section.card', {'key': title, 'aria-label': title}, [
    h('header', h('h2', title), h('div.tools', tools)),
    content,
  ]);
}

/** Each figure has a `label` and a `value`, and may have a `note` with a `tone`. */
export function figures(...list) {
  const one = ({label, value, note, tone}) => h('div', [
    h('dt', label),
    h('dd.value', value),
    h('dd.note', {class: tone}, note),
  ]);
  return h('dl.figures', list.map(one));
}

/** Each column is its title, a function from a row to its cell, and perhaps a class. */
export function table(rows, keyOf, columns) {
  const titles = columns.map(([title, , kind]) => h('th', {scope: 'col', class: kind}, title));
  const cells = row => columns.map(([, cell, kind]) => h('td', {class: kind}, cell(row)));
  return h('div.scroll', h('table', [
             h('thead', h('tr', titles)),
             h('tbody', rows.map(row => h('tr', {key: keyOf(row)}, cells(row)))),
           ]));
}

export function empty(title, ...explanation) {
  return h('div.empty', h('strong', title), explanation.map(each => h('p', each)));
}

export function notice(tone, ...content) {
  const role = tone === 'bad' ? 'alert' : null;
  return h('div.notice', {class: tone, role}, icon('alert'), h('div', content));
}

export const failure = message => message && notice('bad', message);
