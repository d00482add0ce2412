// Tells which settings to mask. A harmless value that looks like a secret is masked too.

import {HARMLESS_VALUE, SECRET_KEY, SECRET_VALUE} from './marks.js';

export const HIDDEN = '[hidden]';

/** `definition` may be missing: a setting that no plugin declares can be a secret too. */
export function isSecret(key, value, definition) {
  if (HARMLESS_VALUE.test(value)) return false;
  const type = definition?.type ?? 'STRING';
  if (type !== 'STRING' && type !== 'LIST') return type === 'PASSWORD';
  // A plugin that declares token.url as plain text is believed, but not so of token itself.
  return SECRET_VALUE.test(value) || SECRET_KEY.test(definition ? key.split('.').at(-1) : key);
}

/**
 * A plugin may validate by logging in. Were these sent at each key, half a password could lock an
 * account, and a whole one go to half a host's name.
 */
export function isPartOfLogin(key, definition) {
  return definition?.type === 'PASSWORD' || SECRET_KEY.test(key) ||
    /ur[il]|host|port\b|server|endpoint|user/i.test(key);
}
