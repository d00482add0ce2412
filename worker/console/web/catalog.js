// The first two steps to a new connector: choosing its plugin, and the page around its form.

import {call} from './api.js';
import {h, render} from './dom.js';
import {creationForm} from './editor.js';
import {shortClass} from './format.js';
import {failure, heading, link, typeMark} from './parts.js';

const KINDS = [
  ['source', 'Sources', 'bring records into Kafka'],
  ['sink', 'Sinks', 'take records out of Kafka'],
];

function tile(plugin) {
  return h('a.tile.named', {href: link('new', plugin.class)}, [
    typeMark(plugin.type),
    h('div',
      [
        h('strong', shortClass(plugin.class).replace(/(.)Connector$/, '$1')),
        h('small',
          plugin.class.slice(0, plugin.class.lastIndexOf('.') + 1).slice(0, -1) || plugin.version),
      ]),
  ]);
}

export async function catalogPage(root, signal) {
  const title = heading('New connector', 'Choose one of the plugins on this worker.');
  render(root, title);
  try {
    // A class is listed once for each of its versions.
    const all = await call('GET', 'connector-plugins', {signal});
    const plugins = [...new Map(all.map(plugin => [plugin.class, plugin])).values()];
    plugins.sort((a, b) => shortClass(a.class).localeCompare(shortClass(b.class)));
    root.append(
      ...KINDS.map(([type, label, purpose]) => h('section.stack', [
                     h('h2', label, h('span.muted', ` ${purpose}`)),
                     h('div.tiles', plugins.filter(plugin => plugin.type === type).map(tile)),
                   ])));
  } catch (error) {
    root.append(failure(error.message));
  }
}

export function creationPage(root, signal, className) {
  const form = h('div.stack'), back = h('a.button', {href: link('new')}, 'Choose another plugin');
  render(root, heading(`New ${shortClass(className)}`, className, back), form);
  creationForm(form, signal, className);
}
