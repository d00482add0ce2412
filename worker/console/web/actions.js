// The buttons that pause, resume, stop, restart and delete.

import {call, path} from './api.js';
import {ask, toast} from './dialogs.js';
import {h} from './dom.js';
import {refresh} from './monitor.js';
import {button, link} from './parts.js';

/** A click handler that calls the endpoint `rest` of a connector, and says how that went. */
function order(name, method, rest, message) {
  return async () => {
    try {
      await call(method, path`connectors/${name}/` + rest);
      toast(message);
    } catch (error) {
      toast(error.message, true);
    }
    refresh();
  };
}

function confirmDeletion(name) {
  ask({
    title: `Delete ${name}?`,
    content: h(
      'p',
      'Its settings are lost. Its offsets stay, so a new connector of this name goes on from them.'),
    verb: 'Delete',
    danger: true,
    async act() {
      await call('DELETE', path`connectors/${name}`);
      await refresh();
      toast(`Deleted ${name}.`);
      location.hash = link();
    },
  });
}

export function actions({name, state, health}) {
  const pause = order(name, 'PUT', 'pause', `Pausing ${name}.`);
  const resume = order(name, 'PUT', 'resume', `Resuming ${name}.`);
  const stop = order(name, 'PUT', 'stop', `Stopped ${name}.`);
  const restart = query => order(name, 'POST', `restart?${query}`, `Restarting ${name}.`);
  const isStopped = state === 'STOPPED';
  return [
    health === 'FAILED' &&
      button('Restart failed', restart('includeTasks=true&onlyFailed=true'), {class: 'primary'}),
    // One key, so that the focus stays on the button when it turns into the other.
    isStopped || state === 'PAUSED' ? button('Resume', resume, {symbol: 'play', key: 'run'}) :
                                      button('Pause', pause, {symbol: 'pause', key: 'run'}),
    button('Stop', stop, {symbol: 'stop', disabled: isStopped}),
    button('Restart', restart('includeTasks=true'), {symbol: 'restart', disabled: isStopped}),
    button('Delete', () => confirmDeletion(name), {symbol: 'trash', class: 'wary'}),
  ];
}

export function taskRestart(name, id) {
  const restart = order(name, 'POST', `tasks/${id}/restart`, `Restarted task ${id}.`);
  return button('Restart', restart, {'class': 'small', 'aria-label': `Restart task ${id}`});
}
