// A configuration that is being edited, and what the worker makes of it.

import {call, path} from './api.js';
import {HIDDEN, isSecret} from './secrets.js';

/** Edits that are not saved, by form. They outlast a visit to another page. */
const unsaved = new Map();

addEventListener('beforeunload', event => {
  if ([...unsaved.values()].some(edits => edits.size)) event.preventDefault();
});

export class Draft {
  constructor(id, config) {
    if (!unsaved.has(id)) unsaved.set(id, new Map());
    this.base = new Map(Object.entries(config));
    /** New values by key. Null removes a setting. */
    this.edits = unsaved.get(id);
    /** The last validation's {definition, errors, choices}, by key. */
    this.entries = new Map();
    /** Why that validation gave no answer, if it did not. */
    this.problem = null;
    this.declared = new Map();
    this.validated = null;
  }

  get(key) { return (this.edits.has(key) ? this.edits : this.base).get(key) ?? null; }

  set(key, value) {
    if (value === (this.base.get(key) ?? null)) {
      this.edits.delete(key);
    } else {
      this.edits.set(key, value);
    }
  }

  get keys() {
    return [...new Set([...this.base.keys(), ...this.edits.keys()])].filter(
      key => this.get(key) !== null);
  }

  get config() { return Object.fromEntries(this.keys.map(key => [key, this.get(key)])); }

  list(key) {
    return [...new Set((this.get(key) ?? '').split(',').map(item => item.trim()).filter(Boolean))];
  }

  errors(key) { return this.entries.get(key)?.errors ?? []; }

  isSecret(key, value = this.get(key)) {
    return isSecret(key, value ?? '', this.declared.get(key));
  }

  /** A value as it may be shown. */
  masked(key, value = this.get(key)) { return value && this.isSecret(key, value) ? HIDDEN : value; }

  get maskedConfig() { return Object.fromEntries(this.keys.map(key => [key, this.masked(key)])); }

  /** Takes a whole configuration, in which a mask stands for the value that it hid. */
  replace(config) {
    const values = new Map(this.keys.map(key => [key, null]));
    for (const [key, value] of Object.entries(config)) {
      if (value === HIDDEN && this.get(key) === null) {
        throw new Error(`${key} has no value for ${HIDDEN} to stand for. Write the value itself.`);
      }
      values.set(key, value === HIDDEN ? this.get(key) : value);
    }
    for (const [key, value] of values) this.set(key, value);
  }

  get isValidated() { return this.validated === JSON.stringify(this.config); }

  async validate(signal) {
    const body = this.config;
    try {
      const target = path`connector-plugins/${body['connector.class']}/config/validate`;
      const {configs} = await call('PUT', target, {body, signal});
      this.entries = new Map(configs.filter(({value}) => value).map(({definition, value}) => {
        // A secret stays one after its plugin has left the configuration.
        if (definition) this.declared.set(value.name, definition);
        return [value.name, {definition, errors: value.errors, choices: value.recommended_values}];
      }));
      this.problem = null;
    } catch (error) {
      this.problem = error.message;
    }
    this.validated = JSON.stringify(body);
  }
}
