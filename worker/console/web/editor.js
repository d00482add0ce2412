// The form that creates a connector or changes one. The worker's validation says what it holds.

import {call, path} from './api.js';
import {toast} from './dialogs.js';
import {h, render} from './dom.js';
import {Draft} from './draft.js';
import {fieldId} from './fields.js';
import {refresh} from './monitor.js';
import {empty, failure, link, search} from './parts.js';
import {review} from './review.js';
import {sections} from './sections.js';

const TYPING_PAUSE_MS = 300;

class Form {
  /** `store` sends the draft to the worker. */
  constructor(root, signal, draft, isNew, store) {
    Object.assign(this, {root, signal, draft, isNew, store});
    this.plugins = [];
    this.query = '';
    this.startState = 'RUNNING';
    this.refusal = null;
    this.isSaving = false;
    this.added = new Set();     // Keys that have a field even without a definition or a value.
    this.revealed = new Set();  // Secrets that are shown.
    this.touched = new Set();
    this.homes = new Map();  // The section in which each key was first shown.
    this.checked = Promise.resolve();
  }

  async open() {
    render(this.root, empty('Reading the settings…'));
    try {
      const plugins = call('GET', 'connector-plugins?connectorsOnly=false', {signal: this.signal});
      [this.plugins] = await Promise.all([plugins, this.draft.validate(this.signal)]);
    } catch (error) {
      render(this.root, failure(error.message));
      return;
    }
    this.pin();
    this.draw();
  }

  /** Keeps the settings that now have a value out of the folds. */
  pin() {
    this.pinned =
      new Set([...this.draft.keys, 'errors.tolerance', 'errors.deadletterqueue.topic.name']);
  }

  /** An empty field that nobody has come to yet is not shown as a mistake. */
  shownErrors(key) {
    const isDue =
      !this.isNew || this.refusal || this.touched.has(key) || this.draft.get(key) !== null;
    return isDue ? this.draft.errors(key) : [];
  }

  /** An empty text removes the setting. */
  change(key, text) {
    if (text === '' && document.activeElement.id === fieldId(key)) this.added.add(key);
    this.draft.set(key, text === '' ? null : text);
    this.touched.add(key);
    this.changed();
  }

  changed() {
    this.refusal = null;
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.check(), TYPING_PAUSE_MS);
    this.draw();
  }

  /** One validation at a time, so that an old answer cannot follow a newer one. */
  check() {
    this.checked = this.checked.then(async () => {
      if (!this.draft.isValidated || this.draft.problem) await this.draft.validate(this.signal);
      this.draw();
    });
    return this.checked;
  }

  focus(key) {
    this.query = '';
    this.touched.add(key);
    this.draw();
    const control = document.getElementById(fieldId(key));
    control?.closest('details')?.setAttribute('open', '');
    control?.focus();
    control?.scrollIntoView({block: 'center'});
  }

  async save() {
    if (this.isSaving) return;
    this.isSaving = true;
    this.draw();
    try {
      const name = await this.store(this);
      this.draft.edits.clear();
      await refresh();
      toast(`${this.isNew ? 'Created' : 'Saved'} ${name}.`);
      if (!this.signal.aborted) location.hash = link('connectors', name);
    } catch (error) {
      await this.check();
      const faulty = [...this.draft.entries.keys()].find(key => this.draft.errors(key).length);
      this.refusal = faulty ? 'The worker refused these settings.' : error.message;
      this.isSaving = false;
      faulty ? this.focus(faulty) : this.draw();
    }
  }

  draw() {
    // A field that is removed while it has the focus reports its change, which comes back here.
    if (this.isDrawing) return;
    this.isDrawing = true;
    const onsubmit = event => {
      event.preventDefault();
      this.save();
    };
    // Saving restarts a connector's tasks, which is too much for a stray Enter in a field.
    const onkeydown = event => {
      if (event.key !== 'Enter' || event.target.localName !== 'input') return;
      event.preventDefault();
      event.target.dispatchEvent(new Event('change'));
    };
    const finder = search('Find a setting', this.query, text => {
      this.query = text;
      this.draw();
    });
    render(this.root, h('form.editor', {onsubmit, onkeydown, novalidate: true}, [
             h('div.stack', finder, sections(this)),
             h('aside', review(this)),
           ]));
    this.isDrawing = false;
  }
}

export function creationForm(root, signal, className) {
  const draft = new Draft(link('new', className), {'connector.class': className});
  new Form(root, signal, draft, true, async form => {
    const body = {
      name: draft.get('name') ?? '',
      config: draft.config,
      initial_state: form.startState
    };
    return (await call('POST', 'connectors', {body})).name;
  }).open();
}

/** Sends only what was changed, so secrets, and what others changed meanwhile, stay as they are. */
export function settingsTab(root, signal, name, config) {
  const draft = new Draft(link('connectors', name), config);
  new Form(root, signal, draft, false, async () => {
    const body = Object.fromEntries(draft.edits);
    if (draft.edits.size) await call('PATCH', path`connectors/${name}/config`, {body});
    return name;
  }).open();
}
