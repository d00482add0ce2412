// The frame around every page, and the choice of page by the address's fragment.

import {call} from './api.js';
import {catalogPage, creationPage} from './catalog.js';
import {connectorPage} from './connector.js';
import {h, render} from './dom.js';
import {clock} from './format.js';
import {cluster, refresh, watch} from './monitor.js';
import {overviewPage} from './overview.js';
import {button, empty, iconButton, link, notice} from './parts.js';

const main = document.querySelector('main');
let visit = new AbortController(), identity = null;

function segments() {
  try {
    return location.hash.split('/').slice(1).map(decodeURIComponent);
  } catch {
    return ['malformed'];
  }
}

/** A page draws into the element that it is given, until the signal aborts. */
function showPage() {
  const [page, name, tab] = segments(), root = h('div.stack');
  const wasInTabs = document.activeElement.closest('.tabs');
  visit.abort();
  visit = new AbortController();
  main.replaceChildren(root);
  document.querySelector('dialog')?.close();
  document.title = page === 'connectors' ? `${name} · Culvert` : 'Culvert';
  if (!page) {
    overviewPage(root, visit.signal);
  } else if (page === 'new') {
    (name ? creationPage : catalogPage)(root, visit.signal, name);
  } else if (page === 'connectors' && name) {
    connectorPage(root, visit.signal, name, tab);
  } else {
    render(root, empty('There is no such page', h('a', {href: link()}, 'Go to the overview')));
  }
  drawFrame();
  scrollTo(0, 0);
  ((wasInTabs && root.querySelector('.tabs [aria-current]')) || main).focus({preventScroll: true});
}

/** The choice is kept only while it differs from the system's. */
function switchTheme() {
  const {dataset} = document.documentElement;
  const other = matchMedia('(prefers-color-scheme: dark)').matches ? 'light' : 'dark';
  dataset.theme = dataset.theme === other ? '' : other;
  localStorage.setItem('culvert.theme', dataset.theme);
}

function drawFrame() {
  const [page = ''] = segments();
  const entry = (label, target) =>
    h('a', {'href': link(target), 'aria-current': page === target ? 'page' : null}, label);
  render(document.getElementById('bar'), [
    button('Skip to content', () => main.focus(), {class: 'skip'}),
    h('a.brand', {href: link()}, h('img', {src: 'icon.svg', alt: ''}), 'Culvert'),
    h('nav', {'aria-label': 'Main'}, entry('Overview', ''), entry('New connector', 'new')),
    identity &&
      h('span.identity',
        [
          identity.commit,
          identity.kafka_cluster_id && ` · Kafka cluster ${identity.kafka_cluster_id}`,
        ]),
    h('span.badge', {class: cluster.error ? 'bad' : 'good'}, cluster.error ? 'Offline' : 'Live'),
    iconButton('theme', 'Switch between light and dark', switchTheme),
  ]);
  const age = cluster.time && ` These figures are from ${clock(cluster.time)}.`;
  render(document.getElementById('outage'), cluster.error && notice('bad', cluster.error, age));
}

function focusSearch(event) {
  const box = main.querySelector('.search');
  if (event.key !== '/' || !box || event.target.closest('input, textarea, select, dialog')) return;
  event.preventDefault();
  box.focus();
}

try {
  document.documentElement.dataset.theme = localStorage.getItem('culvert.theme') ?? '';
} catch {
  // The browser blocks this site's storage, so the system's theme it is.
}
[identity] = await Promise.all([call('GET', '').catch(() => null), refresh()]);
addEventListener('hashchange', showPage);
addEventListener('keydown', focusSearch);
watch(drawFrame);
showPage();
