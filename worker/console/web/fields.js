// One setting in the form, with the control that suits its definition.

import {h} from './dom.js';
import {plural, shortClass} from './format.js';
import {button, iconButton, select} from './parts.js';
import {isPartOfLogin} from './secrets.js';

// Connect's validation recommends no values for these of its own settings.
const CHOICES = new Map([
  ['config.action.reload', ['restart', 'none']],
  ['errors.tolerance', ['none', 'all']],
  ['exactly.once.support', ['requested', 'required']],
  ['transaction.boundary', ['poll', 'interval', 'connector']],
]);

export const fieldId = key => `field-${encodeURIComponent(key)}`;

const breakable = key => key.split(/(?<=\.)/).map(part => [part, h('wbr')]);

function choiceControl(form, key, definition, choices, options) {
  const value = form.draft.get(key) ?? '', fallback = definition.default_value;
  const label = choice =>
    definition.type === 'CLASS' && choices.includes(choice) ? shortClass(choice) : choice;
  const values = [...new Set([...choices, value])].filter(Boolean);
  const unset = fallback ? `Default: ${label(fallback)}` : 'Not set';
  return select(
    [['', unset], ...values.map(choice => [choice, label(choice)])],
    {...options, value, onchange: event => form.change(key, event.target.value)});
}

function textControl(form, key, definition, choices, options) {
  const {draft, revealed} = form, value = draft.get(key) ?? '';
  const isSecret = draft.isSecret(key), isMasked = isSecret && !revealed.has(key);
  const commit = event => {
    if (event.target.value === value) return;
    if (!isSecret) revealed.add(key);  // What is typed in the clear stays so.
    form.change(key, event.target.value);
  };
  // An <input> would drop the line ends of a certificate or a query.
  const onpaste = event => {
    const text = event.clipboardData.getData('text'), {target} = event;
    if (target.localName !== 'input' || !text.trim().includes('\n')) return;
    event.preventDefault();
    target.onchange = null;  // It gives way to a <textarea>, and would report its old text.

    form.change(
      key,
      target.value.slice(0, target.selectionStart) + text +
        target.value.slice(target.selectionEnd));
    form.focus(key);
  };
  const isLong = /[\r\n]/.test(value), listId = choices.length > 0 && `${options.id}-choices`;
  const control = h(isLong ? 'textarea' : 'input', {
    ...options,
    ...(
      isLong ? {rows: 4, class: isMasked && 'masked'} :
               {type: isMasked ? 'password' : 'text', list: listId}),
    value,
    placeholder: definition?.default_value,
    spellcheck: 'false',
    // Or the browser would fill in the console's own login.
    autocomplete: isSecret ? 'new-password' : 'off',
    [isPartOfLogin(key, definition) ? 'onchange' : 'oninput']: commit,
    onpaste,
  });
  const toggle = () => {
    isMasked ? revealed.add(key) : revealed.delete(key);
    form.draw();
  };
  const verb = isMasked ? 'Show' : 'Hide';
  return [
    control,
    listId && h('datalist', {id: listId}, choices.map(choice => h('option', {value: choice}))),
    isSecret && button(verb, toggle, {'key': 'reveal', 'aria-label': `${verb} ${key}`}),
  ];
}

/** The values to choose among, or none for free text. A version may also be a range. */
function closedChoices(key, definition, recommended) {
  if (!definition || definition.type === 'LIST' || key.endsWith('plugin.version')) return [];
  return definition.type === 'BOOLEAN' ? ['true', 'false'] : CHOICES.get(key) ?? recommended;
}

function controlFor(form, key, options) {
  const {definition, choices = []} = form.draft.entries.get(key) ?? {};
  const closed = closedChoices(key, definition, choices);
  return closed.length ? choiceControl(form, key, definition, closed, options) :
                         textControl(form, key, definition, choices, options);
}

/** The label leaves out `prefix`, which the heading above it has. */
export function field(form, key, prefix = '') {
  const {draft} = form, id = fieldId(key), definition = draft.entries.get(key)?.definition;
  const errors = form.shownErrors(key);
  const control = controlFor(form, key, {
    id,
    'aria-describedby': `${id}-help`,
    'aria-invalid': errors.length > 0,
    'aria-required': definition?.required,
    'readonly': key === 'name' && !form.isNew,
  });
  const remove = () => {
    form.change(key, '');
    form.added.delete(key);
    form.draw();
  };
  return h('div.field', {key, class: draft.edits.has(key) && !form.isNew && 'edited'}, [
    h('div.label',
      [
        h('label', {'for': id}, h('span.unseen', prefix), breakable(key.slice(prefix.length))),
        definition?.required && h('span.required', 'Required'),
      ]),
    h('div.control', control, !definition && iconButton('close', `Remove ${key}`, remove)),
    h('div.help', {id: `${id}-help`},
      [
        errors.map(error => h('p.fault', error)),
        definition?.documentation && h('p.muted', definition.documentation),
      ]),
  ]);
}

/**
 * Fields for `keys`. Those that are seldom needed are folded away. Where a field is does not depend
 * on its present value, so it does not move while it is edited.
 */
export function fields(form, keys, prefix) {
  const isProminent = key => {
    const definition = form.draft.entries.get(key)?.definition;
    if (!definition) form.pinned.add(key);  // It may get one with its value.
    return form.pinned.has(key) || definition.required ||
      (definition.importance === 'HIGH' && !key.endsWith('plugin.version'));
  };
  const [shown, folded] = [keys.filter(isProminent), keys.filter(key => !isProminent(key))];
  const all = list => list.map(key => field(form, key, prefix));
  const open = folded.some(key => form.shownErrors(key).length);
  return [
    all(shown),
    folded.length > 0 &&
      h('details.more', {open},
        [
          h('summary', plural(folded.length, shown.length ? 'more setting' : 'setting')),
          all(folded),
        ]),
  ];
}
