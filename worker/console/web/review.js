// The panel beside the form: what is wrong, what would be saved, and the button that saves it.

import {parseExactly} from './api.js';
import {ask, jsonBox} from './dialogs.js';
import {h} from './dom.js';
import {plural} from './format.js';
import {button, card, failure, notice, select} from './parts.js';
import {json} from './records.js';
import {HIDDEN} from './secrets.js';

const START_STATES = [['RUNNING', 'Running'], ['PAUSED', 'Paused'], ['STOPPED', 'Stopped']];

const isObject = value => value?.constructor === Object;

/** Takes what POST /connectors does, or only its "config". */
function parseConfig(text) {
  const parsed = parseExactly(text.trim());
  if (!isObject(parsed)) throw new Error('The settings must be a JSON object.');
  const config = isObject(parsed.config) ? {name: parsed.name ?? null, ...parsed.config} : parsed;
  return Object.fromEntries(Object.entries(config).map(([key, value]) => {
    if (isObject(value) || Array.isArray(value))
      throw new Error(`The value of ${key} must be a string.`);
    return [key, value === null || typeof value === 'string' ? value : JSON.stringify(value)];
  }));
}

function editAsJson(form) {
  const {draft} = form;
  ask({
    title: 'Edit as JSON',
    content: [
      jsonBox('Settings', draft.maskedConfig),
      h('p.muted', `A value of ${HIDDEN} keeps the secret that it stands for.`),
    ],
    verb: 'Apply to the form',
    act(values) {
      const config = parseConfig(values.json), name = draft.get('name');
      if (!form.isNew && (config.name ??= name) !== name)
        throw new Error('A connector cannot be renamed.');
      config['connector.class'] ??= draft.get('connector.class');
      draft.replace(config);
      form.pin();
      form.changed();
    },
  });
}

function verdict(form) {
  const {draft} = form, faulty = [...draft.entries.keys()].filter(key => draft.errors(key).length);
  const [tone, text] = !draft.isValidated ? [null, 'Checking…'] :
    draft.problem                         ? ['warn', 'Not checked'] :
    faulty.length                         ? ['warn', `${plural(faulty.length, 'setting')} to fix`] :
                                            ['good', 'Valid'];
  const jump = key =>
    h('li', {key}, h('button.link', {type: 'button', onclick: () => form.focus(key)}, key));
  return {
    mark: h('span.badge', {role: 'status', class: tone}, text),
    list: draft.problem ? notice('warn', draft.problem) :
                          faulty.length > 0 && h('ul.faults', faulty.map(jump)),
  };
}

function changes(draft) {
  const change = ([key, value]) => h('li', {key}, [
    h('code', key),
    draft.base.has(key) && h('del', draft.masked(key, draft.base.get(key)) || '""'),
    value !== null && h('ins', draft.masked(key) || '""'),
  ]);
  return draft.edits.size ? h('ul.changes', [...draft.edits].map(change)) :
                            h('p.muted', 'Nothing has been changed.');
}

export function review(form) {
  const {draft, isNew} = form, {mark, list} = verdict(form);
  const onchange = event => form.startState = event.target.value;
  const discard = () => {
    draft.edits.clear();
    form.added.clear();
    form.changed();
  };
  const save = {'type': 'submit', 'class': 'primary', 'aria-busy': form.isSaving};
  // The buttons come first, so that a field that is left by a click on one does not move them.
  const content = h('div.content', [
    h('div.tools',
      [
        button(isNew ? 'Create' : 'Save', null, save),
        button('Edit as JSON', () => editAsJson(form)),
        button('Discard', discard, {disabled: !draft.edits.size}),
      ]),
    isNew &&
      h('label.inline', 'Start as', select(START_STATES, {value: form.startState, onchange})),
    failure(form.refusal),
    list,
    isNew ? h('pre', json(JSON.stringify(draft.maskedConfig, null, 2))) : changes(draft),
  ]);
  return card(isNew ? 'Review' : 'Changes', mark, content);
}
