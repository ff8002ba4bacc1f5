// Making elements. Whatever a scenario names or says goes in as text, never as markup.

export function element(tag, properties = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(properties)) {
    if (name.startsWith("on")) node[name] = value;
    else node.setAttribute(name, value);
  }
  node.append(...children);
  return node;
}

export function setText(node, text) {
  if (node.textContent !== (text ??= "")) node.textContent = text;
}

// Moves as few children as it can, since one that is moved loses the focus.
export function setChildren(parent, children) {
  const wanted = new Set(children);
  for (const child of [...parent.children]) if (!wanted.has(child)) child.remove();
  children.forEach((child, i) => parent.children[i] === child || parent.insertBefore(child, parent.children[i] ?? null));
}

// Unlike a counter, it also differs between two widgets in one notebook.
export function uniqueId() {
  return `e${Math.random().toString(36).slice(2)}`;
}

const WHOLE = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const COMPACT = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 4 });

export function numberText(value, compact = false) {
  if (value === null || value === undefined) return "–";
  const size = Math.abs(value);
  if (size >= 1e15 || (size > 0 && size < 1e-4)) return value.toExponential(1);
  if (size >= 1e4 && compact) return COMPACT.format(value);
  return size >= 1000 ? WHOLE.format(value) : String(Number(value.toPrecision(4)));
}
