// The cluster at a glance: totals, plots, connectors and workers.

import {call} from './api.js';
import {h, render} from './dom.js';
import * as format from './format.js';
import {icon} from './icons.js';
import {cluster, isUp, recordsWaiting, total, watch} from './monitor.js';
import {badge, card, empty, figures, heading, link, matches, notice, search, table, typeMark} from './parts.js';
import {plot, sparkline} from './plot.js';

const isRunning = task => task.state === 'RUNNING';
const runningOf = tasks => `${tasks.filter(isRunning).length} / ${tasks.length}`;

function totals(connectors) {
  const tasks = connectors.flatMap(each => each.tasks), {workers} = cluster;
  const troubled = connectors.filter(each => ['FAILED', 'RESTARTING'].includes(each.health)).length;
  return figures(
    {
      label: 'Connectors',
      value: connectors.length,
      note: troubled ? `${troubled} failing` : 'None failing',
      tone: troubled && 'bad',
    },
    {label: 'Tasks', value: runningOf(tasks), note: 'running'},
    {label: 'Throughput', value: format.rate(total(connectors, 'rate')), note: 'records a second'},
    {
      label: 'Lag',
      value: format.whole(recordsWaiting(connectors)),
      note: tasks.every(isUp) ? 'records waiting' : 'records, where known',
    },
    {label: 'CPU', value: format.cpu(total(workers, 'cpu')), note: 'of one core'}, {
      label: 'Memory',
      value: format.bytes(total(workers, 'memory_bytes')),
      note: `on ${format.plural(workers.length, 'worker')}`,
    });
}

function plots() {
  return h('div.pair', [
    plot(
      'Throughput', 'Records a second', cluster.history,
      {label: 'Sources', member: 'sources', color: 'source'},
      {label: 'Sinks', member: 'sinks', color: 'sink'}),
    plot(
      'Lag', 'Records waiting', cluster.history, {label: 'All tasks', member: 'lag', color: 'lag'}),
  ]);
}

function connectorTable(connectors, classOf) {
  const identity = ({name, type}) => h('div.named', [
    typeMark(type),
    h('div',
      [
        h('a', {href: link('connectors', name)}, name),
        h('small', [format.capitalized(type), classOf(name)].filter(Boolean).join(' · ')),
      ]),
  ]);
  const throughput = each =>
    h('div.trend', sparkline(each.history, 'rate', each.type), h('span', format.rate(each.rate)));
  return table(connectors, each => each.name, [
    ['Name', identity],
    ['State', each => badge(each.health)],
    ['Tasks', each => runningOf(each.tasks), 'number'],
    ['Records a second', throughput, 'number'],
    ['Lag', each => format.lag(each), 'number'],
    ['Skipped', each => format.whole(total(each.tasks, 'skipped')), 'number'],
    ['CPU', each => format.cpu(each.cpu), 'number'],
    ['Memory', each => format.bytes(each.memory_bytes), 'number'],
  ]);
}

function workerTable(connectors) {
  const tasks = Map.groupBy(connectors.flatMap(each => each.tasks), task => task.worker_id);
  const uptime = ({started}) => started ? format.duration(cluster.time - started) : 'No answer';
  return table(cluster.workers, worker => worker.id, [
    ['Worker', worker => h('code', worker.id), 'unbroken'],
    ['Tasks', worker => runningOf(tasks.get(worker.id) ?? []), 'number'],
    ['Up for', uptime, 'number'],
    ['CPU', worker => format.cpu(worker.cpu), 'number'],
    ['Memory', worker => format.bytes(worker.memory_bytes), 'number'],
  ]);
}

export function overviewPage(root, signal) {
  let query = '', names = null, details = {}, failures = [];
  const classOf = name => format.shortClass(details[name]?.info?.config['connector.class'] ?? '');

  /** What /progress lacks changes seldom, so it is read when the list of connectors changes. */
  async function readDetails() {
    const current = JSON.stringify([...cluster.connectors.keys()]);
    if (current === names) return;
    names = current;
    try {
      [details, failures] = await Promise.all(
        ['connectors?expand=info', 'plugin-failures'].map(target => call('GET', target, {signal})));
      draw();
    } catch {
      names = null;  // The frame reports an outage, and the next poll tries again.
    }
  }

  function list(connectors) {
    const text = each => [each.name, each.type, each.health, classOf(each.name)].join(' ');
    const found = connectors.filter(each => matches(text(each), query));
    if (found.length) return connectorTable(found, classOf);
    return connectors.length ?
      empty('No connector matches') :
      empty('No connectors yet', 'A source brings records into Kafka, and a sink takes them out.');
  }

  function draw() {
    if (!cluster.time) return;
    const connectors = [...cluster.connectors.values()];
    const filter = search('Filter connectors', query, text => {
      query = text;
      draw();
    });
    render(root, [
      heading(
        'Overview', null,
        h('a.button.primary', {href: link('new')}, icon('plus'), 'New connector')),
      failures.map(
        ({library, error}) => notice('warn', h('code', library), ` did not load: ${error}`)),
      totals(connectors),
      plots(),
      card('Connectors', filter, list(connectors)),
      card('Workers', null, workerTable(connectors)),
    ]);
  }

  watch(draw, signal);
  watch(readDetails, signal);
}
