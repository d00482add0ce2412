// Figures, times and names, as people read them. What is not known is a dash.

const orDash = format => value => value == null ? '–' : format(value);
const numbers = options => orDash(new Intl.NumberFormat('en', options).format);

export const whole = numbers({maximumFractionDigits: 0});
export const compact = numbers({notation: 'compact', maximumSignificantDigits: 3});
export const rate = orDash(value => value < 10 && value > 0 ? value.toFixed(1) : whole(value));

/** From milliseconds of CPU time per second. 100% is one core. */
export const cpu = orDash(ms => `${(ms / 10).toFixed(1)}%`);

export const bytes = orDash(size => {
  const power = Math.min(3, Math.floor(Math.log2(size || 1) / 10));
  return `${(size / 1024 ** power).toFixed(power ? 1 : 0)} ${['B', 'KiB', 'MiB', 'GiB'][power]}`;
});

/** Of a task or a connector. */
export const lag = each => (each.lag_unit === 'bytes' ? bytes : whole)(each.lag);

export function duration(ms) {
  const units = [['d', 86400000], ['h', 3600000], ['min', 60000]];
  const [unit, size] = units.find(([, each]) => ms >= each) ?? ['s', 1000];
  return `${Math.floor(ms / size)} ${unit}`;
}

export function ago(time, now) {
  return orDash(() => now - time < 3000 ? 'just now' : `${duration(now - time)} ago`)(time);
}

export const clock = orDash(time => new Date(time).toLocaleTimeString('en-GB'));
export const moment = orDash(time => new Date(time).toLocaleString('sv'));  // 2026-01-31 23:59:59

export const plural = (count, noun) => `${whole(count)} ${noun}${count === 1 ? '' : 's'}`;
export const capitalized = word => word[0].toUpperCase() + word.slice(1).toLowerCase();

/** A Java class name without its package. */
export const shortClass = name => name.slice(name.lastIndexOf('.') + 1);
