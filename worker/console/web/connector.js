// A connector's page: its heading, and the tab that is open.

import {actions} from './actions.js';
import {activityTab} from './activity.js';
import {call, path} from './api.js';
import {h, render} from './dom.js';
import {settingsTab} from './editor.js';
import {capitalized, shortClass} from './format.js';
import {lettersTab} from './letters.js';
import {cluster, watch} from './monitor.js';
import {offsetsTab} from './offsets.js';
import {badge, empty, failure, heading, link, typeMark} from './parts.js';
import {tapTab} from './tap.js';

const TABS = [
  {id: 'activity', label: 'Activity', open: activityTab},
  {id: 'settings', label: 'Settings', open: settingsTab},
  {id: 'offsets', label: 'Offsets', open: offsetsTab},
  {id: 'letters', label: 'Dead letters', open: lettersTab, only: 'sink'},
  {id: 'tap', label: 'Tap', open: tapTab},
];

function tabs({name, type}, current) {
  const entry = tab =>
    h('a',
      {'href': link('connectors', name, tab.id), 'aria-current': tab === current ? 'page' : null},
      tab.label);
  const fitting = TABS.filter(({only = type}) => only === type);
  return h('nav.tabs', {'aria-label': 'Connector'}, fitting.map(entry));
}

export function connectorPage(root, signal, name, tabId) {
  const tab = TABS.find(({id}) => id === tabId) ?? TABS[0];
  const head = h('div.stack'), body = h('div.stack');
  let config = null, opened = false;

  async function openTab() {
    opened = true;
    try {
      config = await call('GET', path`connectors/${name}/config`, {signal});
      render(body);
      draw();
      tab.open(body, signal, name, config);
    } catch (error) {
      render(body, failure(error.message));
      opened = false;
    }
  }

  function draw() {
    const connector = cluster.connectors.get(name);
    body.hidden = !connector;
    if (!connector) {
      const back = h('a', {href: link()}, 'Go to the overview');
      render(head, cluster.time && empty(`There is no connector named ${name}`, back));
      return;
    }
    const kind = [capitalized(connector.type), shortClass(config?.['connector.class'] ?? '')];
    render(head, [
      heading(
        [typeMark(connector.type), h('span.name', name), badge(connector.health)],
        kind.filter(Boolean).join(' · '), actions(connector)),
      tabs(connector, tab),
    ]);
    if (!opened) openTab();
  }

  root.append(head, body);
  watch(draw, signal);
}
