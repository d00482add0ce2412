// A sink's dead letters: reading them with their causes, and sending them back.

import {call, path} from './api.js';
import {ask, toast} from './dialogs.js';
import {h, render} from './dom.js';
import {moment, plural} from './format.js';
import {badge, button, card, checkbox, empty, failure, link, notice} from './parts.js';
import {expandable, parts, place, preview} from './records.js';

/** Calls `done` after each attempt, since one that fails may have sent some. */
function confirmReplay(target, what, {ranges, again}, done) {
  async function act(values) {
    const options = {
      again,
      topic: values.topic.trim() || undefined,
      allow_compacted: 'compacted' in values
    };
    let count = 0;
    try {
      while (ranges) {
        const reply = await call('POST', `${target}/replay`, {body: {...options, ranges}});
        count += reply.replayed;
        ranges = reply.next;
      }
      toast(`Replayed ${plural(count, 'letter')}.`);
    } finally {
      done();
    }
  }
  const content = [
    notice(
      'warn',
      'Every other consumer of the topic will see these records a second time, and after newer ones.'),
    h('label.labelled', 'Send to another of the connector’s topics',
      h('input', {name: 'topic', placeholder: 'Each letter’s own topic'})),
    checkbox(
      'Allow a compacted topic, where the old record replaces a newer one', {name: 'compacted'}),
  ];
  ask({title: `Replay ${what}?`, content, verb: 'Replay', act});
}

function details(letter) {
  const {origin, cause} = letter;
  return parts(
    letter, ['Cause', cause && h('pre.bad', (cause.trace ?? cause.message ?? '').trimEnd())],
    ['Stage', cause?.stage && h('code', [cause.stage, cause.class].filter(Boolean).join(' · '))],
    ['From', origin && h('code', place(origin))],
    ['In the queue', h('code', `partition ${letter.partition}, offset ${letter.offset}`)]);
}

export function lettersTab(root, signal, name, config) {
  const target = path`connectors/${name}/dead-letters`, opened = new Set();
  let queue = null, letters = [], next = null, all = false, problem = null, reading = null;

  /** Reads the first page, or adds the one at `ranges`. */
  async function read(ranges) {
    reading?.abort();
    reading = new AbortController();
    const wanted = AbortSignal.any([signal, reading.signal]);
    try {
      const [counts, page] = await Promise.all([
        call('GET', target, {signal: wanted}),
        call('POST', `${target}/read`, {body: {all, ranges}, signal: wanted}),
      ]);
      [queue, next, problem] = [counts, page.next, null];
      letters = [...(ranges ? letters : []), ...page.letters];
    } catch (error) {
      if (!wanted.aborted) problem = error.message;
    }
    draw();
  }

  /** Only as far as was counted: what has arrived since, nobody has agreed to. */
  function replayAll() {
    const ranges = queue.partitions.filter(each => each.pending)
                     .map(({partition, from, to}) => ({partition, from, to}));
    confirmReplay(target, plural(queue.pending, 'letter'), {ranges}, read);
  }

  function line(letter) {
    const {partition, offset, replayed} = letter, key = `${partition} ${offset}`;
    const summary = [
      h('time.muted', moment(letter.timestamp)),
      replayed && badge('replayed'),
      h('code.preview', preview(letter.value)),
      h('span.preview.cause', letter.cause?.message),
    ];
    const request = {ranges: [{partition, from: offset, to: offset + 1}], again: replayed};
    const replay = () => confirmReplay(target, 'this letter', request, read);
    const toggle = isOpen => {
      isOpen ? opened.add(key) : opened.delete(key);
      draw();
    };
    return expandable(
      key, summary, opened.has(key), toggle,
      () =>
        [details(letter),
         h('div.tools', button(replayed ? 'Replay again' : 'Replay this letter', replay)),
    ]);
  }

  function draw() {
    const onchange = event => {
      all = event.target.checked;
      read();
    };
    const tools = [
      checkbox('Show replayed', {checked: all, onchange}),
      button('Refresh', () => read(), {symbol: 'restart'}),
      button('Replay all', replayAll, {class: 'primary', disabled: !queue?.pending}),
    ];
    const list = queue && [
      h('p.lead', `${plural(queue.pending, 'letter')} waiting in `, h('code', queue.topic)),
      letters.map(line),
      next && h('div.content', h('div.tools', button('Show more', () => read(next)))),
    ];
    render(root, [
      failure(problem),
      queue?.context_headers === false &&
        notice(
          'warn',
          'Set errors.deadletterqueue.context.headers.enable to true, or letters have neither cause nor origin.'),
      card('Dead letters', tools, list ?? (!problem && empty('Reading…'))),
    ]);
  }

  if (config['errors.deadletterqueue.topic.name']?.trim()) {
    draw();
    read();
    return;
  }
  render(
    root, card('Dead letters', null, empty('This sink has no dead letter queue', [
                 'To keep bad records and go on, set errors.tolerance to all and name a queue in ',
                 h('a', {href: link('connectors', name, 'settings')}, 'its settings'),
                 '.',
               ])));
}
