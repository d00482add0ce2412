// Polls the cluster's progress, and keeps the history behind the plots.

import {call} from './api.js';

const POLL_MS = 2000;
const PATIENCE_MS = 15000;
const HISTORY_MS = 15 * 60000;
// Tasks report their counters on a timer of their own, so a rate over one poll would flutter.
const RATE_POLLS = 3;

/** Each history is a list of samples with a `time`. A figure that is not known is null. */
export const cluster = {
  time: null,
  error: null,
  history: [],
  workers: [],
  connectors: new Map(),
};

const changes = new EventTarget();
let recent = [];

/** Calls `draw` now and after each poll, until `signal` aborts. */
export function watch(draw, signal) {
  changes.addEventListener('change', () => draw(), {signal});
  draw();
}

/** The sum of the figures that are known, or null if none is. */
export function total(items, member) {
  const known = items.map(item => item[member]).filter(figure => figure != null);
  return known.length ? known.reduce((sum, figure) => sum + figure) : null;
}

/** Growth per second. A counter that started afresh has none. */
function slope(now, before, ms) {
  return now != null && before != null && now >= before && ms > 0 ? (now - before) * 1000 / ms :
                                                                    null;
}

function extend(history, sample) {
  return [...history.filter(each => each.time > sample.time - HISTORY_MS), sample];
}

/** The state that most needs attention, of the connector's and its tasks'. */
function worstState(progress) {
  const states = [progress, ...progress.tasks].map(unit => unit.state ?? 'UNASSIGNED');
  return ['FAILED', 'RESTARTING', 'UNASSIGNED'].find(state => states.includes(state)) ?? states[0];
}

export const isUp = task => task.state === 'RUNNING' || task.state === 'PAUSED';

/** Leaves out the connectors that count their lag in bytes. */
export function recordsWaiting(connectors) {
  return total(connectors.filter(each => each.lag_unit === 'records'), 'lag');
}

function describe(progress, time) {
  const base = recent.find(reply => Object.hasOwn(reply.connectors, progress.name));
  const before = base?.connectors[progress.name], ms = time - base?.time;
  const tasks = progress.tasks.map(task => {
    const old =
      before?.tasks.find(({id, worker_id}) => id === task.id && worker_id === task.worker_id);
    return {
      ...task,
      rate: slope(task.records, old?.records, ms),
      skipRate: slope(task.skipped, old?.skipped, ms),
    };
  });
  const earlier = cluster.connectors.get(progress.name);
  const sample = {
    time,
    rate: total(tasks, 'rate'),
    skipRate: total(tasks, 'skipRate'),
    // Without a task that is down, the sum would be too low.
    lag: tasks.every(isUp) ? total(tasks, 'lag') : null,
  };
  return {
    ...progress,
    ...sample,
    tasks,
    lag_unit: tasks.find(task => task.lag_unit)?.lag_unit ?? earlier?.lag_unit ?? 'records',
    health: worstState(progress),
    cpu: slope(progress.cpu_ms, before?.cpu_ms, ms),
    history: extend(earlier?.history ?? [], sample),
  };
}

function take(reply) {
  const {time} = reply, [base] = recent;
  const connectors = Object.values(reply.connectors)
                       .map(progress => describe(progress, time))
                       .sort((a, b) => a.name.localeCompare(b.name, 'en', {numeric: true}));
  const rateOf = type => total(connectors.filter(each => each.type === type), 'rate');
  cluster.time = time;
  cluster.connectors = new Map(connectors.map(each => [each.name, each]));
  cluster.workers = Object.keys(reply.workers).sort().map(id => {
    const usage = reply.workers[id];
    return {id, ...usage, cpu: slope(usage?.cpu_ms, base?.workers[id]?.cpu_ms, time - base?.time)};
  });
  cluster.history = extend(
    cluster.history,
    {time, sources: rateOf('source'), sinks: rateOf('sink'), lag: recordsWaiting(connectors)});
  recent = [...recent, reply].slice(-RATE_POLLS);
}

async function poll() {
  try {
    take(await call('GET', 'progress', {signal: AbortSignal.timeout(PATIENCE_MS)}));
    cluster.error = null;
  } catch (error) {
    cluster.error = error.message;
    recent = [];
  }
  changes.dispatchEvent(new Event('change'));
}

let polled = Promise.resolve(), timer;

/** Polls now, after any poll that is under way, and from then on at intervals. */
export function refresh() {
  polled = polled.then(poll).then(() => {
    clearTimeout(timer);
    timer = setTimeout(refresh, POLL_MS);
  });
  return polled;
}
