// Tells which settings to mask. A harmless value that looks like a secret is masked too.

export const HIDDEN = '[hidden]';

const SECRET_KEY =
  /pass(word|wd|phrase)|pwd|secret|token|credential|jaas|user\.info|api\.?key|access\.key|\.key$|private|license|authorization|request\.header|connection\.string/i;
const SECRET_VALUE =
  /:[^@]*@|password|(pwd|secret|token|key|sig)=|authorization|bearer |private key/i;
const PLACEHOLDER = /^\s*\$\{[^}]*:[^}]*\}\s*$/;

/** `definition` may be missing: a setting that no plugin declares can be a secret too. */
export function isSecret(key, value, definition) {
  if (PLACEHOLDER.test(value)) return false;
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
