// What the page's parts share. Users' text is only ever set as text.
const element = (id) => document.getElementById(id);
const run = JSON.parse(element("run-data").textContent);

function made(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

function drawn(tag, attributes = {}, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

// For lists that may be too long to pass as arguments.
function fill(parent, children) {
  const fragment = new DocumentFragment();
  for (const child of children) fragment.append(child);
  parent.replaceChildren(fragment);
}

function offer(select, options) {
  fill(select, options.map(([value, text]) => new Option(text, value)));
  select.parentElement.hidden = options.length < 2;
}

async function unpack(text) {
  const bytes = Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
}

// Marks one item of a box as current, and scrolls the box to it without moving the page.
function follow(box, item) {
  box.querySelector("[aria-current]")?.removeAttribute("aria-current");
  if (!item) return;
  item.setAttribute("aria-current", "true");
  const isSeen = item.offsetTop >= box.scrollTop && item.offsetTop + item.offsetHeight <= box.scrollTop + box.clientHeight;
  if (!isSeen) box.scrollTop = item.offsetTop - (box.clientHeight - item.offsetHeight) / 2;
}

// The address holds all that is chosen, so links, reloading and Back agree with the page.
const chosen = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
const address = (choices) => "#" + new URLSearchParams(Object.entries(choices).filter(([, value]) => (value ?? "") !== ""));
