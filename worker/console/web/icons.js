// Line icons on a 16 by 16 grid. They only decorate, so each needs text or a label beside it.

import {h} from './dom.js';

const PATHS = {
  alert: 'M8 2 14.5 13.5h-13zM8 6.5v3M8 11.5v.01',
  check: 'm3 8.5 3.5 3.5 6.5-8',
  close: 'm4 4 8 8m0-8-8 8',
  down: 'M8 3v10M4 9l4 4 4-4',
  pause: 'M5.5 3.5v9m5-9v9',
  play: 'M5 3v10l8-5z',
  plus: 'M8 3v10M3 8h10',
  restart: 'M13 8a5 5 0 1 1-1.8-3.8L13 5.7M13 2.5v3.3H9.7',
  sink: 'M2 8h8M7 5l3 3-3 3M10.5 2.5h3v11h-3',
  source: 'M6 8h8M11 5l3 3-3 3M5.5 2.5h-3v11h3',
  stop: 'M4 4h8v8H4z',
  theme: 'M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2v12M8 5h5M8 8h6M8 11h5',
  trash: 'M2.5 4.5h11M6 4.5v-2h4v2M4 4.5l.6 9h6.8l.6-9',
  unknown: 'M4 8h8',
  up: 'M8 13V3M4 7l4-4 4 4',
};

export function icon(name) {
  return h('svg.icon', {'viewBox': '0 0 16 16', 'aria-hidden': true}, h('path', {d: PATHS[name]}));
}
