// Sorts a draft's settings into the form's sections.

import {aliasOf, chain} from './chain.js';
import {ask} from './dialogs.js';
import {h} from './dom.js';
import {field, fields} from './fields.js';
import {button, card, empty, matches} from './parts.js';

const LISTS = ['transforms', 'predicates'];
const CONVERTERS = ['key.converter', 'value.converter', 'header.converter'];
const BASICS = 'Basics', OWN = 'Connector', ERRORS = 'Error handling', OTHER = 'Other settings';
// Groups that every connector has, too small for a section each.
const MINOR_GROUPS = ['Topic Creation', 'Exactly Once Support', 'offsets.topic'];

const converterOf = key => CONVERTERS.find(each => `${key}.`.startsWith(`${each}.`));

function homeOf(key, definition) {
  if (key.startsWith('errors.')) return ERRORS;
  if (!definition || MINOR_GROUPS.includes(definition.group)) return OTHER;
  return definition.group === 'Common' ? BASICS : definition.group ?? OWN;
}

function sectionOf({draft, homes}, key) {
  const list = LISTS.find(each => key === each || aliasOf(draft, each, key));
  if (list) return list;
  if (converterOf(key)) return 'Converters';
  if (!homes.has(key)) homes.set(key, homeOf(key, draft.entries.get(key)?.definition));
  return homes.get(key);
}

function converters(form, keys) {
  return card('Converters', null, CONVERTERS.map(name => {
    const own = keys.filter(key => converterOf(key) === name && key !== name);
    const isUnused = key => form.draft.get(name) === null && form.draft.get(key) === null &&
      key.endsWith('.plugin.version');
    const settings = own.filter(key => !isUnused(key));
    return [
      field(form, name),
      settings.length > 0 && h('div.nested', {key: `${name}.`}, fields(form, settings, `${name}.`)),
    ];
  }));
}

function askForSetting(form) {
  const input = h('input', {
    name: 'key',
    required: true,
    autocomplete: 'off',
    placeholder: 'consumer.override.max.poll.records'
  });
  ask({
    title: 'Add a setting',
    content: h('label.labelled', 'Key', input),
    verb: 'Add',
    act(values) {
      const key = values.key.trim();
      if (!key) throw new Error('The key is blank.');
      form.added.add(key);
      form.draw();
      setTimeout(() => form.focus(key));  // After the dialog has closed.
    },
  });
}

function found(form, keys) {
  const text = key => `${key} ${form.draft.entries.get(key)?.definition?.documentation ?? ''}`;
  const list = keys.filter(key => matches(text(key), form.query)).map(key => field(form, key));
  return card('Matching settings', null, list.length ? list : empty('No setting matches'));
}

export function sections(form) {
  const {draft} = form;
  const keys = [...new Set([...draft.entries.keys(), ...draft.keys, ...form.added])].filter(
    key => key !== 'connector.class');
  if (form.query.trim()) return found(form, keys);
  const groups = Map.groupBy(keys, key => sectionOf(form, key));
  const take = title => {
    const taken = groups.get(title) ?? [];
    groups.delete(title);
    return taken;
  };
  const plain = (title, tools) =>
    (tools || groups.has(title)) && card(title, tools, fields(form, take(title)));
  const first = [plain(BASICS), plain(OWN)];
  const last = [
    converters(form, take('Converters')),
    LISTS.map(list => chain(form, list, take(list))),
    plain(ERRORS),
    plain(
      OTHER, button('Add setting', () => askForSetting(form), {symbol: 'plus', class: 'small'})),
  ];
  return [first, [...groups.keys()].map(title => plain(title)), last];
}
