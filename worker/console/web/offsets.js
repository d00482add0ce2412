// A connector's committed offsets, which can be changed while it is stopped.

import {call, parseExactly, path} from './api.js';
import {ask, jsonBox, toast} from './dialogs.js';
import {h, render} from './dom.js';
import {cluster, watch} from './monitor.js';
import {button, card, empty, failure, table} from './parts.js';
import {json} from './records.js';

const SINK_COLUMNS = [
  ['Topic', entry => h('code', entry.partition.kafka_topic)],
  ['Partition', entry => entry.partition.kafka_partition, 'number'],
  ['Next offset', entry => JSON.stringify(entry.offset?.kafka_offset), 'number'],
];

const SOURCE_COLUMNS = [
  ['Partition', entry => h('code', json(JSON.stringify(entry.partition)))],
  ['Offset', entry => h('code', json(JSON.stringify(entry.offset)))],
];

export function offsetsTab(root, signal, name) {
  const target = path`connectors/${name}/offsets`;
  let offsets = null, problem = null, state;

  async function read() {
    const stateBefore = state;
    try {
      const reply = await call('GET', target, {signal, parse: parseExactly});
      if (state !== stateBefore) return;
      offsets = reply.offsets;
      const order = ({partition}) =>
        JSON.stringify(Object.keys(partition ?? {}).sort().reverse().map(key => partition[key]));
      offsets.sort((a, b) => order(a).localeCompare(order(b), 'en', {numeric: true}));
      problem = null;
    } catch (error) {
      problem = error.message;
    }
    draw();
  }

  async function change(method, body) {
    toast((await call(method, target, {body})).message);
    await read();
  }

  const edit = ({partition, offset}) => ask({
    title: 'Change an offset',
    content: [
      h('pre', json(JSON.stringify(partition))),
      jsonBox('Offset', offset),
      h('p.muted',
        'An earlier offset repeats records, and a later one skips them. null removes it.'),
    ],
    verb: 'Change',
    act: values => change('PATCH', {offsets: [{partition, offset: parseExactly(values.json)}]}),
  });

  const reset = () => ask({
    title: `Reset the offsets of ${name}?`,
    content:
      h('p',
        'When it resumes it starts as a new connector would, and may deliver every record again.'),
    verb: 'Reset',
    danger: true,
    act: () => change('DELETE'),
  });

  function draw() {
    const disabled = state !== 'STOPPED';
    const columns = [
      ...(cluster.connectors.get(name)?.type === 'sink' ? SINK_COLUMNS : SOURCE_COLUMNS),
      [
        h('span.unseen', 'Actions'),
        entry => button('Edit', () => edit(entry), {class: 'small', disabled}),
        'number',
      ],
    ];
    const tools = [
      disabled && h('span.muted', 'Stop the connector to change them.'),
      button('Refresh', read, {symbol: 'restart'}),
      button('Reset', reset, {class: 'wary', disabled}),
    ];
    const list = offsets?.length ?
      table(offsets, entry => JSON.stringify(entry.partition), columns) :
      empty(offsets ? 'Nothing is committed yet' : 'Reading…');
    render(root, failure(problem), card('Committed offsets', tools, (offsets || !problem) && list));
  }

  // Stopping commits, so what was read before it is out of date.
  watch(() => {
    const current = cluster.connectors.get(name)?.state;
    if (current === state) return;
    state = current;
    offsets = null;
    draw();
    read();
  }, signal);
}
