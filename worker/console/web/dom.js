// Builds elements, and updates a page in place. A string only ever becomes a text node.

const SVG_TAGS = new Set(['svg', 'g', 'path', 'line', 'circle', 'text']);
const PROPERTIES = /^(on.*|value|checked|series)$/;

const propertiesOf = new WeakMap();
const keyOf = new WeakMap();

function toNodes(children) {
  return children.flat(Infinity)
    .filter(child => child || child === 0)
    .map(child => child instanceof Node ? child : new Text(child));
}

/**
 * `h('a.button', {href}, 'Open')`. The options may be left out, and so are children that are false
 * or null. `key` tells `render` which element this is among its siblings.
 */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split('.');
  const {key, ...options} = children[0]?.constructor === Object ? children.shift() : {};
  const element = SVG_TAGS.has(tag) ? document.createElementNS('http://www.w3.org/2000/svg', tag) :
                                      document.createElement(tag);
  const properties = {};
  options.class = [...classes, options.class].filter(Boolean).join(' ') || null;
  for (const [name, value] of Object.entries(options)) {
    if (PROPERTIES.test(name)) {
      properties[name] = value;
    } else if (name.startsWith('aria-') ? value != null : value != null && value !== false) {
      element.setAttribute(name, value);
    }
  }
  element.append(...toNodes(children));
  propertiesOf.set(element, properties);
  keyOf.set(element, key);
  return Object.assign(element, properties);
}

function update(old, fresh) {
  if (old instanceof Text) {
    if (old.data !== fresh.data) old.data = fresh.data;
    return;
  }
  for (const name of old.getAttributeNames()) {
    if (!fresh.hasAttribute(name) && name !== 'open') old.removeAttribute(name);
  }
  for (const {name, value} of fresh.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  const drawsItself = old.localName.includes('-');
  if (!drawsItself) render(old, [...fresh.childNodes]);
  const properties = propertiesOf.get(fresh);
  for (const name of Object.keys(propertiesOf.get(old))) {
    if (name.startsWith('on')) old[name] = null;
  }
  for (const [name, value] of Object.entries(properties)) {
    const isBeingTyped =
      name === 'value' && old === document.activeElement && old.localName !== 'select';
    if (!isBeingTyped && old[name] !== value) old[name] = value;
  }
  propertiesOf.set(old, properties);
}

/** Gives `parent` these children. Focus, selections and open <details> survive. */
export function render(parent, ...children) {
  const identity = node => `${node.nodeName} ${keyOf.get(node) ?? node.classList?.[0]}`;
  const spare = Map.groupBy(parent.childNodes, identity);
  const wanted = toNodes(children).map(fresh => {
    const old = spare.get(identity(fresh))?.shift();
    if (old) update(old, fresh);
    return old ?? fresh;
  });
  for (const node of [...spare.values()].flat()) node.remove();
  const focused = document.activeElement;
  let next = parent.firstChild;
  for (const node of wanted) {
    if (node === next) {
      next = node.nextSibling;
    } else {
      parent.insertBefore(node, next);
    }
  }
  if (focused !== document.activeElement) focused.focus();  // Moving an element blurs it.
}
