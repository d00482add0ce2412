// Keys, values and headers, as the tap and the dead letter queue give them.

import {h} from './dom.js';
import {bytes} from './format.js';

const TOKENS = /("(?:[^"\\]|\\.)*(?:"|\\?$))(\s*:)?|[-\w.+]+|[^-\w.+"]+/gs;
const PREVIEW_LENGTH = 200;

/** Colors JSON without parsing it, so that it keeps its digits and may be cut short. */
export function json(text) {
  return [...text.matchAll(TOKENS)].map(([token, string, colon]) => {
    if (string) return [h(colon ? 'span.key' : 'span.string', string), colon];
    return /^[-\w]/.test(token) ? h('span.literal', token) : token;
  });
}

/** The start of a key or value, for a line in a list. */
export function preview(datum) {
  if (datum?.format === 'hidden') return 'withheld';
  return datum ? datum.data.slice(0, PREVIEW_LENGTH) : 'null';
}

function shown(datum) {
  if (!datum) return h('code.muted', 'null');
  if (datum.format === 'hidden')
    return h('span.muted', 'Withheld, since it was made from a secret');
  const notes = [
    datum.format === 'base64' && 'Base64',
    datum.truncated && `The start of ${bytes(datum.size)}`,
  ];
  return [
    h('code', datum.format === 'json' ? json(datum.data) : datum.data),
    notes.filter(Boolean).map(note => h('small', note)),
  ];
}

export const place =
  ({topic,
    partition,
    offset}) => [topic, partition != null && `[${partition}]`, offset != null && `@${offset}`]
                  .filter(Boolean)
                  .join(' ');

/** A record's parts, after any `facts`, which are pairs of a label and what to show. */
export function parts(record, ...facts) {
  const rows = [
    ...facts.filter(([, content]) => content),
    ['Key', shown(record.key)],
    ['Value', shown(record.value)],
    ...record.headers.map(({name, value}) => ['Header', [h('code.key', name, ': '), shown(value)]]),
  ];
  return h('dl.parts', rows.map(([label, content]) => [h('dt', label), h('dd', content)]));
}

/** A line that opens. `content` is called only then, since a record can be large. */
export function expandable(key, summary, isOpen, ontoggle, content) {
  return h('details.record', {key, open: isOpen, ontoggle: event => ontoggle(event.target.open)}, [
    h('summary', summary),
    isOpen && h('div.content', content()),
  ]);
}
