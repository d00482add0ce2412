// What a connector is doing: its figures, plots, tasks, errors and topics.

import {taskRestart} from './actions.js';
import {call, path} from './api.js';
import {h, render} from './dom.js';
import * as format from './format.js';
import {cluster, total, watch} from './monitor.js';
import {badge, card, empty, figures, table} from './parts.js';
import {plot} from './plot.js';

function totals(connector) {
  const sum = member => total(connector.tasks, member);
  return figures(
    {
      label: 'Delivered',
      value: format.whole(sum('records')),
      note: `of ${format.whole(sum('read'))} read`
    },
    {label: 'Lag', value: format.lag(connector), note: `${connector.lag_unit} waiting`}, {
      label: 'Skipped',
      value: format.whole(sum('skipped')),
      note: format.plural(sum('dead_letters') ?? 0, 'dead letter'),
      tone: sum('skipped') && 'warn',
    },
    {
      label: 'Retries',
      value: format.whole(sum('retries')),
      note: format.plural(sum('restarts') ?? 0, 'restart'),
    },
    {label: 'CPU', value: format.cpu(connector.cpu), note: 'of one core'},
    {label: 'Memory', value: format.bytes(connector.memory_bytes), note: 'resident'});
}

function plots({history, type, lag_unit}) {
  return h('div.pair', [
    plot(
      'Throughput', 'Records a second', history, {label: 'Delivered', member: 'rate', color: type},
      {label: 'Skipped', member: 'skipRate', color: 'skipped'}),
    plot(
      'Lag', `${format.capitalized(lag_unit)} waiting`, history,
      {label: 'All tasks', member: 'lag', color: 'lag'}),
  ]);
}

function taskTable({name, tasks, state}) {
  if (!tasks.length)
    return empty('No tasks', state === 'STOPPED' ? 'Resume the connector to start them.' : '');
  const condition = task =>
    [badge(task.state ?? 'UNASSIGNED'),
     task.waiting_for && h('small', `Waiting for ${task.waiting_for}`),
  ];
  return table(tasks, task => task.id, [
    ['Task', task => task.id],
    ['State', condition],
    ['Worker', task => h('code', task.worker_id), 'unbroken'],
    ['Records a second', task => format.rate(task.rate), 'number'],
    ['Delivered', task => format.whole(task.records), 'number'],
    ['Skipped', task => format.whole(task.skipped), 'number'],
    ['Lag', task => format.lag(task), 'number'],
    ['Last progress', task => format.ago(task.last_progress, cluster.time), 'number'],
    [h('span.unseen', 'Actions'), task => taskRestart(name, task.id), 'number'],
  ]);
}

/** A unit's trace says why it is down. Without one, its last error is something it got past. */
function errorsOf(connector, status) {
  const entry = (label, unit, trace) =>
    ({label, trace, text: trace ?? unit.last_error?.message, time: unit.last_error?.time});
  const traceOf = id => status?.tasks.find(task => task.id === id)?.trace;
  const entries = connector.tasks.map(task => entry(`Task ${task.id}`, task, traceOf(task.id)));
  return [entry('Connector', connector, status?.connector.trace), ...entries].filter(
    each => each.text);
}

function errorCard(title, errors) {
  const item = ({label, trace, text, time}) => h('div.error', {key: label}, [
    h('p', h('strong', label), time && h('span.muted', ` · ${format.ago(time, cluster.time)}`)),
    h('pre', {class: trace && 'bad'}, text.trimEnd()),
  ]);
  return errors.length > 0 && card(title, null, h('div.content', errors.map(item)));
}

export function activityTab(root, signal, name) {
  let status = null, topics = [];

  function draw() {
    const connector = cluster.connectors.get(name);
    if (!connector) return;
    const errors = errorsOf(connector, status), chips = topics.map(topic => h('code.chip', topic));
    render(root, [
      errorCard('Failures', errors.filter(each => each.trace)),
      totals(connector),
      plots(connector),
      card('Tasks', null, taskTable(connector)),
      errorCard('Last errors', errors.filter(each => !each.trace)),
      topics.length > 0 && card('Topics', null, h('div.chips', chips)),
    ]);
  }

  /** Neither is always there: a new connector has no status, and topic tracking can be off. */
  async function read() {
    if (!cluster.connectors.has(name) || cluster.error) return;
    const get = rest => call('GET', path`connectors/${name}/${rest}`, {signal}).catch(() => null);
    const replies = await Promise.all([get('status'), get('topics')]);
    status = replies[0];
    topics = replies[1]?.[name].topics.sort() ?? [];
    draw();
  }

  watch(draw, signal);
  watch(read, signal);
}
