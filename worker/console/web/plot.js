// Plots over time. The pointer and the arrow keys pick a moment to read.

import {h, render} from './dom.js';
import {clock, compact, rate} from './format.js';
import {card} from './parts.js';

const HEIGHT = 150, LEFT = 44, RIGHT = 6, TOP = 8, BOTTOM = 22;
const SHORTEST_MS = 30000;

/** A round number, no less than the peak, whose half is round too. */
function ceiling(values) {
  const peak = Math.max(2, ...values);
  const unit = 10 ** Math.floor(Math.log10(peak));
  return unit * [1, 2, 3, 4, 6, 8, 10].find(step => step * unit >= peak);
}

/** Paths for a line and for the area under it. Both break where a figure is not known. */
function curves(samples, member, x, y) {
  const runs = [[]];
  for (const sample of samples) {
    if (sample[member] == null) {
      runs.push([]);
    } else {
      runs.at(-1).push([x(sample.time).toFixed(1), y(sample[member]).toFixed(1)]);
    }
  }
  const drawn = runs.filter(run => run.length > 1);
  const area = run => `M${run[0][0]},${y(0)} ${run.join(' ')} ${run.at(-1)[0]},${y(0)}z`;
  return [
    h('path.area', {d: drawn.map(area).join('')}),
    h('path.line', {d: drawn.map(run => `M${run.join(' ')}`).join('')}),
  ];
}

function timeScale(samples, left, right) {
  const end = samples.at(-1).time, span = Math.max(SHORTEST_MS, end - samples[0].time);
  return {start: end - span, end, x: time => right - (end - time) / span * (right - left)};
}

export function sparkline(history, member, color) {
  const samples = history.slice(-45), top = ceiling(samples.map(sample => sample[member]));
  return h(
    'svg.spark', {'class': color, 'viewBox': '0 0 96 24', 'aria-hidden': true},
    curves(samples, member, timeScale(samples, 1, 95).x, value => 23 - value / top * 22));
}

class TimePlot extends HTMLElement {
  set series(series) {
    Object.assign(this, series);
    this.draw();
  }

  connectedCallback() {
    this.sizes = new ResizeObserver(() => this.draw());
    this.sizes.observe(this);
    this.onpointermove = event => this.pickAt(event.clientX - this.getBoundingClientRect().left);
    this.onpointerleave = this.onblur = () => this.pick(null);
    this.onkeydown = event => {
      const step = {ArrowLeft: -1, ArrowRight: 1}[event.key];
      if (step) this.pick(this.samples[this.samples.indexOf(this.shown) + step] ?? this.shown);
    };
  }

  disconnectedCallback() { this.sizes.disconnect(); }

  get shown() { return this.samples.includes(this.picked) ? this.picked : this.samples.at(-1); }

  get scale() { return timeScale(this.samples, LEFT, this.clientWidth - RIGHT); }

  pick(sample) {
    this.picked = sample;
    this.draw();
  }

  pickAt(position) {
    const {x} = this.scale, distance = sample => Math.abs(x(sample.time) - position);
    this.pick(this.samples.reduce((best, each) => distance(each) < distance(best) ? each : best));
  }

  draw() {
    if (!this.clientWidth) return;
    const {samples, lines, shown} = this, {start, end, x} = this.scale;
    const top = ceiling(lines.flatMap(({member}) => samples.map(sample => sample[member])));
    const y = value => HEIGHT - BOTTOM - value / top * (HEIGHT - TOP - BOTTOM);
    const level = value =>
      [h('line.grid', {x1: x(start), x2: x(end), y1: y(value), y2: y(value)}),
       h('text.end', {x: LEFT - 8, y: y(value) + 4}, compact(value)),
    ];
    const tick = (time, anchor) =>
      h('text', {class: anchor, x: x(time), y: HEIGHT - 4}, clock(time));
    const curve = ({member, color}) => h('g', {class: color}, [
      curves(samples, member, x, y),
      shown[member] != null && h('circle', {cx: x(shown.time), cy: y(shown[member]), r: 3.5}),
    ]);
    const reading = ({label, member, color}) =>
      h('span.reading', {class: color}, label, ' ', h('b', rate(shown[member])));
    render(this, [
      h('div.legend', lines.map(reading), this.picked && h('time.muted', clock(shown.time))),
      h('svg', {'height': HEIGHT, 'aria-hidden': true},
        [
          [0, top / 2, top].map(level),
          [tick(start, 'start'), tick((start + end) / 2, 'middle'), tick(end, 'end')],
          this.picked &&
            h('line.cursor', {x1: x(shown.time), x2: x(shown.time), y1: y(top), y2: y(0)}),
          lines.map(curve),
        ]),
    ]);
  }
}

customElements.define('time-plot', TimePlot);

/** Each line has a `label`, a `color`, and the `member` of the samples that it follows. */
export function plot(title, unit, samples, ...lines) {
  const options = {'tabindex': 0, 'role': 'group', 'aria-label': unit, 'series': {samples, lines}};
  return card(title, h('span.muted', unit), h('time-plot', options));
}
