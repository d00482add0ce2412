// The form's lists of transforms and of predicates: adding, ordering and removing them.

import {ask} from './dialogs.js';
import {h} from './dom.js';
import {fields} from './fields.js';
import {capitalized, shortClass} from './format.js';
import {button, card, iconButton, select} from './parts.js';

/** `list` is "transforms" or "predicates". One alias may be the start of another, as a of a.b. */
export function aliasOf(draft, list, key) {
  const owners = draft.list(list).filter(alias => key.startsWith(`${list}.${alias}.`));
  return owners.sort((a, b) => b.length - a.length)[0];
}

function askForStep(form, list, noun, classes) {
  const {draft} = form;
  function act({type, alias}) {
    const aliases = draft.list(list), simple = shortClass(type).split('$')[0];
    let name = alias.trim();
    if (aliases.includes(name)) throw new Error(`There is a ${noun} named ${name} already.`);
    if (name.includes(',')) throw new Error('A name cannot hold a comma.');
    for (let n = 1; !name || aliases.includes(name); n++) {
      name = simple[0].toLowerCase() + simple.slice(1) + (n > 1 ? n : '');
    }
    draft.set(`${list}.${name}.type`, type);
    form.change(list, [...aliases, name].join(','));
  }
  const choices =
    classes.map(name => [name, shortClass(name)]).sort((a, b) => a[1].localeCompare(b[1]));
  const content = [
    h('label.labelled', 'Type', select(choices, {name: 'type'})),
    h('label.labelled', 'Name',
      h('input', {name: 'alias', placeholder: 'Named after its type', autocomplete: 'off'})),
  ];
  ask({title: `Add a ${noun}`, content, verb: 'Add', act});
}

function step(form, list, alias, keys) {
  const {draft} = form, aliases = draft.list(list), index = aliases.indexOf(alias);
  const others = aliases.filter(each => each !== alias);
  const move = by => () => form.change(list, others.toSpliced(index + by, 0, alias).join(','));
  const remove = () => {
    for (const key of keys) {
      draft.set(key, null);
      draft.entries.delete(key);
      form.added.delete(key);
    }
    form.change(list, others.join(','));
  };
  const isOrdered = list === 'transforms';
  return h('div.step', {'key': alias, 'role': 'group', 'aria-label': alias}, [
    h('header',
      [
        h('h3', isOrdered && h('span.count', index + 1), alias),
        h('div.tools',
          [
            isOrdered && iconButton('up', `Move ${alias} up`, move(-1), {disabled: index === 0}),
            isOrdered &&
              iconButton(
                'down', `Move ${alias} down`, move(1), {disabled: index === others.length}),
            iconButton('trash', `Remove ${alias}`, remove),
          ]),
      ]),
    fields(form, keys, `${list}.${alias}.`),
  ]);
}

/** `keys` are the list's own, and those of its members. */
export function chain(form, list, keys) {
  const {draft} = form, noun = list.slice(0, -1);
  const type = list === 'transforms' ? 'transformation' : 'predicate';
  const classes =
    [...new Set(form.plugins.filter(each => each.type === type).map(each => each.class))];
  const add = button(
    `Add ${noun}`, () => askForStep(form, list, noun, classes), {symbol: 'plus', class: 'small'});
  const keysOf = alias => keys.filter(key => aliasOf(draft, list, key) === alias);
  return card(capitalized(list), add, [
    draft.errors(list).map(error => h('p.lead.fault', error)),
    draft.list(list).map(alias => step(form, list, alias, keysOf(alias))),
  ]);
}
