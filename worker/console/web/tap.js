// The live tap: samples a connector's records, and shows each after every stage.

import {call, path} from './api.js';
import {h, render} from './dom.js';
import {clock} from './format.js';
import {cluster} from './monitor.js';
import {badge, button, card, empty, failure, notice, select} from './parts.js';
import {expandable, parts, place, preview} from './records.js';

const SAMPLE = {
  count: 10,
  timeout_ms: 1500
};
const REST_MS = 1000;  // After a full sample. A busy connector would fill the next at once.
const MOST_KEPT = 100;

function journey(record) {
  const stage = each => h('li', [
    h('h3', each.stage),
    parts(each, ['Topic', each.topic && h('code', place(each))]),
  ]);
  const end = record.at && h('li.end', [
                h('h3', `${record.fate} at ${record.at}`),
                record.error && h('pre.bad', record.error),
              ]);
  return h('ol.stages', record.stages.map(stage), end);
}

export function tapTab(root, signal, name) {
  let session = null, task = '', problem = null, records = [], unanswered = [], serial = 0;

  function stop() {
    session?.abort();
    session = null;
    draw();
  }

  async function start() {
    session = new AbortController();
    const open = AbortSignal.any([signal, session.signal]);
    problem = null;
    draw();
    try {
      while (!open.aborted) {
        const body = {...SAMPLE, task: task ? Number(task) : undefined};
        const reply = await call('POST', path`connectors/${name}/tap`, {body, signal: open});
        const fresh = reply.records.map(record => ({...record, key: serial++}));
        records = [...fresh.reverse(), ...records].slice(0, MOST_KEPT);
        unanswered = reply.unanswered;
        draw();
        if (reply.limit !== 'time') await new Promise(resolve => setTimeout(resolve, REST_MS));
      }
    } catch (error) {
      if (open.aborted) return;
      problem = error.message;
      stop();
    }
  }

  function line(record) {
    const last = record.stages.at(-1);
    const summary = [
      h('time.muted', clock(record.time)),
      badge(record.fate),
      h('span.muted.origin', `Task ${record.task} · ${place(record.origin ?? last ?? {})}`),
      h('code.preview', record.error ?? preview(last?.value)),
    ];
    const toggle = isOpen => {
      record.isOpen = isOpen;
      isOpen ? stop() : draw();
    };
    return expandable(record.key, summary, record.isOpen, toggle, () => journey(record));
  }

  function draw() {
    const tasks =
      (cluster.connectors.get(name)?.tasks ?? []).map(({id}) => [`${id}`, `Task ${id}`]);
    const clear = () => {
      records = [];
      draw();
    };
    const tools = [
      select(
        [['', 'All tasks'], ...tasks],
        {'aria-label': 'Task', 'value': task, 'onchange': event => task = event.target.value}),
      button('Clear', clear, {disabled: !records.length}),
      session ? button('Stop tap', stop, {key: 'tap', symbol: 'stop'}) :
                button('Start tap', start, {key: 'tap', symbol: 'play', class: 'primary'}),
    ];
    const nothing = session ?
      empty('Waiting for records…') :
      empty(
        'See records as they pass',
        'The tap samples records and shows each after every converter and transform. It changes nothing.',
        'Opening a record stops the tap.');
    render(root, [
      failure(problem),
      unanswered.length > 0 &&
        notice('warn', `Tasks on ${unanswered.join(', ')} cannot be tapped.`),
      card('Live tap', tools, records.length ? records.map(line) : nothing),
    ]);
  }

  draw();
}
